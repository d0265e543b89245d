{{- if and (gt (int .Values.replicas) 1) (not .Values.database.secret) }}
{{- fail "more than one replica needs PostgreSQL: set database.secret" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "crosscheck.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- /* One process at a time may use the volume. */}}
    type: {{ if .Values.database.secret }}RollingUpdate{{ else }}Recreate{{ end }}
  selector:
    matchLabels:
      {{- include "crosscheck.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "crosscheck.selector" . | nindent 8 }}
      annotations:
        checksum/default-config: {{ toYaml .Values.defaultConfig | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      {{- /* A Service named crosscheck would otherwise set CROSSCHECK_ variables. */}}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: crosscheck
          image: "{{ required "set image.repository to an image built from crosscheck's Dockerfile" .Values.image.repository }}:{{ required "set image.tag" .Values.image.tag }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          envFrom:
            - secretRef:
                name: {{ .Values.credentialsSecret }}
          env:
            - name: CROSSCHECK_DATA_DIR
              value: /data/crosscheck
            - name: CROSSCHECK_MIRROR_BUDGET
              value: {{ .Values.mirrorBudget | quote }}
            {{- if .Values.database.secret }}
            - name: CROSSCHECK_DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: {{ .Values.database.secret }}
                  key: {{ .Values.database.key }}
            {{- end }}
            {{- if .Values.advisory }}
            - name: CROSSCHECK_ADVISORY
              value: "true"
            {{- end }}
            {{- with .Values.repositories }}
            - name: CROSSCHECK_REPOSITORIES
              value: {{ join "," . | quote }}
            {{- end }}
            {{- with .Values.requiredRules }}
            - name: CROSSCHECK_REQUIRED_RULES
              value: {{ join "," . | quote }}
            {{- end }}
            {{- if .Values.defaultConfig }}
            - name: CROSSCHECK_DEFAULT_CONFIG
              value: /etc/crosscheck/defaults.yml
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: 8080
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /data
            - name: tmp
              mountPath: /tmp
            {{- if .Values.defaultConfig }}
            - name: default-config
              mountPath: /etc/crosscheck
              readOnly: true
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: data
          {{- if .Values.database.secret }}
          emptyDir: {}
          {{- else }}
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default (include "crosscheck.name" .) }}
          {{- end }}
        - name: tmp
          emptyDir: {}
        {{- if .Values.defaultConfig }}
        - name: default-config
          configMap:
            name: {{ include "crosscheck.name" . }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.affinity }}
      affinity:
        {{- toYaml . | nindent 8 }}
      {{- end }}
