firn:
  target: local
  outputs:
    local:
      type: snowflake
      account: firn
      host: 127.0.0.1
      port: "{{ env_var('FIRN_PORT', '8085') | int }}"
      protocol: http
      user: dbt
      password: unchecked
      role: TRANSFORMER
      warehouse: TRANSFORMING
      database: FERRIES
      schema: ANALYTICS
      threads: 4
      connect_retries: 0
      # These two keep version 4 of the connector from contacting certificate and cloud metadata services.
      # Version 5 needs ../offline.sh.
      insecure_mode: true
      platform_detection_timeout_seconds: 0.0
