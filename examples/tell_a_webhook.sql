-- Tells a webhook, once a minute, while any dynamic table is late or failing, or any task, pipe, source or sink is.
-- Put in your own URL and token, and run it as ACCOUNTADMIN:  firn sql -f examples/tell_a_webhook.sql

CREATE OR REPLACE SECRET on_call_token TYPE = GENERIC_STRING SECRET_STRING = 'change me';

CREATE OR REPLACE NOTIFICATION INTEGRATION on_call
  TYPE = WEBHOOK
  WEBHOOK_URL = 'http://127.0.0.1:9000/hook'
  WEBHOOK_SECRET = on_call_token
  WEBHOOK_BODY_TEMPLATE = '{"text": "SNOWFLAKE_WEBHOOK_MESSAGE"}'
  WEBHOOK_HEADERS = ('Content-Type' = 'application/json', 'Authorization' = 'Bearer SNOWFLAKE_WEBHOOK_SECRET');

-- The message has a line for each of the first hundred. An error may quote a row, so it is left to `firn status`.
CREATE OR REPLACE ALERT unhealthy SCHEDULE = '1 minute'
IF (EXISTS (
  SELECT qualified_name || ': ' || state || COALESCE(', because of ' || COALESCE(caused_by, lagging_source), '') AS line
  FROM TABLE(INFORMATION_SCHEMA.HEALTH())
  WHERE NOT healthy
  ORDER BY line LIMIT 100
))
THEN CALL SYSTEM$SEND_SNOWFLAKE_NOTIFICATION(
  SNOWFLAKE.NOTIFICATION.TEXT_PLAIN((
    SELECT LISTAGG(line, '\n') WITHIN GROUP (ORDER BY line)
    FROM TABLE(RESULT_SCAN(SNOWFLAKE.ALERT.GET_CONDITION_QUERY_UUID()))
  )),
  SNOWFLAKE.NOTIFICATION.INTEGRATION('on_call'));

ALTER ALERT unhealthy RESUME;
