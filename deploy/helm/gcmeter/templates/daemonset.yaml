{{- $repository := required "set image.repository to where you pushed the gcmeter image" .Values.image.repository -}}
apiVersion: apps/v1
kind: DaemonSet
{{ include "gcmeter.metadata" (list . dict) }}
spec:
  selector:
    matchLabels:
      {{- include "gcmeter.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "gcmeter.selector" . | nindent 8 }}
      {{- /* The runtime's AppArmor profile hides /proc/PID/fd of processes under any other. The field came in 1.30. */}}
      {{- $appArmorField := semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version }}
      {{- if not $appArmorField }}
      annotations:
        container.apparmor.security.beta.kubernetes.io/gcmeter: unconfined
      {{- end }}
    spec:
      hostPID: true
      automountServiceAccountToken: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      containers:
        - name: gcmeter
          image: {{ printf "%s:%v" $repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --web.listen-address=0.0.0.0:{{ .Values.port }}
            {{- if .Values.bearerToken.secretName }}
            - --web.bearer-token-file=/etc/gcmeter/token
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: {{ .Values.port }}
          livenessProbe:
            httpGet: { path: /-/healthy, port: metrics }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /-/ready, port: metrics }
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            # Kubernetes gives added capabilities to no other user.
            runAsUser: 0
            runAsGroup: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: {{ concat (list "SYS_PTRACE" "DAC_READ_SEARCH") .Values.extraCapabilities | toJson }}
            seccompProfile:
              type: RuntimeDefault
            {{- if $appArmorField }}
            appArmorProfile:
              type: Unconfined
            {{- end }}
      {{- with .Values.bearerToken }}
      {{- if .secretName }}
          volumeMounts:
            - { name: token, mountPath: /etc/gcmeter, readOnly: true }
      volumes:
        - name: token
          secret:
            secretName: {{ quote .secretName }}
            items:
              - { key: {{ quote .key }}, path: token }
      {{- end }}
      {{- end }}
