;; Allocates small and large objects around a live set, as a server might.
;;   guile-3.0 churn.scm             runs until it is stopped
;;   guile-3.0 churn.scm ROUNDS      runs flat out, then prints Guile's own figures and waits for the end of its input
(define sessions (make-vector 2000 '()))

(define (handle-request number)
  (vector-set! sessions (modulo (* number 7919) (vector-length sessions))
               (map (lambda (item) (cons item (number->string item))) (iota (+ 20 (modulo number 200)))))
  (when (zero? (modulo number 50))
    (make-vector (+ 1000 (* 37 (modulo number 3000))) number)))

(define (run-round round)
  (do ((request 0 (+ request 1))) ((= request 200))
    (handle-request (+ request (* round 200)))))

(if (null? (cdr (command-line)))
    (do ((round 0 (+ round 1))) (#f)
      (run-round round)
      (usleep 20000))
    (begin
      (for-each run-round (iota (string->number (cadr (command-line)))))
      (gc-disable)
      (let ((statistics (gc-stats)))
        (format #t "~a ~a\n" (assq-ref statistics 'gc-times) (assq-ref statistics 'heap-total-allocated)))
      (force-output)
      (read-char)))
