# gcmeter beside one JVM, for clusters that allow no hostPID. It needs no capability: it runs as the JVM's user, and
# sees the JVM through the pod's shared process namespace.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: app
  template:
    metadata:
      labels:
        app.kubernetes.io/name: app
    spec:
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: app
          image: your-application
          env:
            # Optional. The log adds phases, safepoints and stalls to what the JVM's counters give.
            - name: JAVA_TOOL_OPTIONS
              value: -Xlog:gc*,safepoint:file=/var/log/gc/gc.log:timenanos,uptimenanos,level,tags:filecount=2,filesize=8m
          volumeMounts:
            - name: gc-log
              mountPath: /var/log/gc
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
        - name: gcmeter
          image: gcmeter:0.1.0
          args: [serve, "--web.listen-address=0.0.0.0:19637"]
          ports:
            - name: gcmeter
              containerPort: 19637
          resources:
            requests: { cpu: 10m, memory: 32Mi }
            limits: { memory: 128Mi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
      volumes:
        - name: gc-log
          emptyDir:
            sizeLimit: 64Mi
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: app-gcmeter # Part of the job label, which the GcmeterDown alert looks for gcmeter in.
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: app
  podMetricsEndpoints:
    - port: gcmeter
