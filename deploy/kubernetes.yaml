# Needs the Secrets oraclust and oraclust-tls: see docs/containers.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: oraclust
data:
  oraclust.toml: |
    health_listen = "0.0.0.0:50052"
    max_jobs = 2

    [sources.demo]
    kind = "bandit"
    arms = 200
    groups = 4
    dimension = 10
    gap = 2.0
    price = "0.01"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: oraclust
spec:
  replicas: 2
  selector:
    matchLabels: {app: oraclust}
  template:
    metadata:
      labels: {app: oraclust}
    spec:
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false  # their variables would also start with ORACLUST_
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: oraclust}
      containers:
        - name: oraclust
          image: oraclust:0.1.0  # replace with the name that you pushed
          env:
            - {name: ORACLUST_TLS_CERT, value: /tls/tls.crt}
            - {name: ORACLUST_TLS_KEY, value: /tls/tls.key}
            # By name, so that a missing key stops the pod and does not leave it on SQLite.
            - name: ORACLUST_LEDGER
              valueFrom:
                secretKeyRef: {name: oraclust, key: ORACLUST_LEDGER}
          envFrom:
            - secretRef: {name: oraclust}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: health, containerPort: 50052}
          # The kubelet's gRPC probes use no TLS, so they ask the health port.
          startupProbe:
            grpc: {port: 50052}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          readinessProbe:
            grpc: {port: 50052}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            grpc: {port: 50052}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/oraclust, readOnly: true}
            - {name: tls, mountPath: /tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: oraclust}
        - name: tls
          secret: {secretName: oraclust-tls}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: oraclust
spec:
  selector: {app: oraclust}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: oraclust
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: oraclust}
