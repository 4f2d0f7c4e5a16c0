imagePullPolicy: Always
