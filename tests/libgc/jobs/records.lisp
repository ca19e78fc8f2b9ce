;; CLOS objects in tables, bignums, the bytecode compiler, threads, weak pointers and finalizers.
(defclass account () ((name :initarg :name :reader name) (entries :initform nil :accessor entries)))

(defvar *scale* (parse-integer (or (ext:getenv "JOB_SCALE") "1")))

(defun ledger (steps)
  (let ((accounts (make-hash-table :test #'equal)))
    (dotimes (step steps)
      (let* ((name (format nil "account-~36r" (mod (* step step) 1009)))
             (account (or (gethash name accounts)
                          (setf (gethash name accounts) (make-instance 'account :name name)))))
        (push (/ (expt 7 (mod step 60)) (1+ (mod step 12))) (entries account))))
    (loop for account being the hash-values of accounts
          sum (* (length (name account)) (reduce #'+ (entries account))))))

(print (mapcar #'mp:process-join
               (loop for steps in '(9000 10000 11000)
                     collect (mp:process-run-function "ledger" #'ledger (* steps *scale*)))))
(print (loop for n below (* 1500 *scale*)
             sum (funcall (eval `(lambda (x) (loop for i to ,(mod n 20) collect (* i x) into all
                                                   finally (return (reduce #'+ all)))))
                          n)))

(defvar *finalized* 0)
(defun count-finalized (object) (declare (ignore object)) (incf *finalized*))
(defvar *kept* (loop for n below 100 collect (list n)))
(defvar *to-kept* (mapcar #'ext:make-weak-pointer *kept*))
(defvar *to-dropped*
  (loop for n below 1000
        collect (let ((object (make-array 3 :initial-element n)))
                  (ext:set-finalizer object #'count-finalized)
                  (ext:make-weak-pointer object))))
(dotimes (round 3) (ext:gc t))
(print (list (> *finalized* 900)
             (< (count-if #'ext:weak-pointer-value *to-dropped*) 100)
             (equal (mapcar #'ext:weak-pointer-value *to-kept*) *kept*)))
(terpri)
