{{- $secret := required "secret is empty: name the Secret that holds REFDESK_DATABASE_URL and REFDESK_REDIS_URL" .Values.secret }}
{{- $repository := required "image.repository is empty: build deploy/Dockerfile, push it, and name it" .Values.image.repository }}
{{- $roles := list "bot" "worker" "scheduler" }}
{{- /* `helm upgrade --reuse-values` from an earlier chart has no api at all. */}}
{{- if (.Values.api).enabled }}
{{- $roles = append $roles "api" }}
{{- end }}
{{- $listens := dict "bot" "--host, 0.0.0.0, " "api" "--host, 0.0.0.0, --port, \"8470\", " }}
{{- range $role := $roles }}
{{- $values := index $.Values $role }}
{{- with $ }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-{{ $role }}
  labels: {{- include "refdesk.labels" . | nindent 4 }}
spec:
  replicas: {{ $values.replicas }}
  # The first start downloads the models.
  progressDeadlineSeconds: 1800
  selector:
    matchLabels: {{- include "refdesk.selector" . | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels: {{- include "refdesk.labels" . | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
      annotations:
        # Running pods would ignore wrong settings. A rollout stops at them, and says why.
        checksum/settings: {{ sha256sum .Values.settings | quote }}
        {{- range $name, $value := .Values.podAnnotations }}
        {{ $name }}: {{ quote $value }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      containers:
        - name: {{ $role }}
          image: "{{ $repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [{{ $role }}, {{ get $listens $role }}--monitoring, "0.0.0.0:9464"]
          envFrom:
            - secretRef: {name: {{ quote $secret }}}
          env:
            # Named, so that a pod without them does not start, where it would run servers of its own.
            {{- range list "REFDESK_DATABASE_URL" "REFDESK_REDIS_URL" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: {name: {{ quote $secret }}, key: {{ . }}}
            {{- end }}
            {{- range $name, $value := .Values.env }}
            - {name: {{ quote $name }}, value: {{ quote $value }}}
            {{- end }}
          ports:
            - {name: monitoring, containerPort: 9464}
            {{- if eq $role "bot" }}
            {{- range $name, $port := .Values.ports }}
            - {name: {{ $name }}, containerPort: {{ $port }}}
            {{- end }}
            {{- else if eq $role "api" }}
            - {name: api, containerPort: 8470}
            {{- end }}
          startupProbe:
            httpGet: {path: /readyz, port: monitoring}
            timeoutSeconds: 20
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: /healthz, port: monitoring}
            timeoutSeconds: 10
            failureThreshold: 6
          {{- if hasKey $listens $role }}
          # No readiness probe: while the database is down, it must still be reached, to say so.
          lifecycle:
            # Requests keep arriving until every node has heard that this pod is going.
            preStop:
              exec: {command: [sleep, "5"]}
          {{- else }}
          readinessProbe:
            httpGet: {path: /readyz, port: monitoring}
            timeoutSeconds: 20
          {{- end }}
          resources: {{ toJson $values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/refdesk, readOnly: true}
            - {name: cache, mountPath: /cache}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.exportsClaim }}
            - {name: exports, mountPath: /exports, readOnly: true}
            {{- end }}
      volumes:
        - name: settings
          configMap: {name: {{ .Release.Name }}-settings}
        - name: cache
          {{- if .Values.cacheClaim }}
          persistentVolumeClaim: {claimName: {{ quote .Values.cacheClaim }}}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: tmp
          emptyDir: {}
        {{- with .Values.exportsClaim }}
        - name: exports
          persistentVolumeClaim: {claimName: {{ quote . }}, readOnly: true}
        {{- end }}
{{- end }}
{{- end }}
