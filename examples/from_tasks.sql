-- Moves a pipeline of streams, tasks and a procedure to dynamic tables, and shows that both give the same rows.
--
--   firn sql --data :memory: --clock 2026-03-02T08:00:00Z -f examples/from_tasks.sql

CREATE TABLE loans (id INT, branch STRING, days_late INT);

-- Before: a stream finds the changes, a procedure works out what they do to each total, and two tasks run it in order.

CREATE TABLE fines_by_task (branch STRING, loans INT, fines NUMBER(18,2));
CREATE TABLE alarms_by_task (branch STRING, fines NUMBER(18,2));
CREATE STREAM loan_changes ON TABLE loans;

CREATE PROCEDURE apply_loan_changes() RETURNS STRING AS
DECLARE
  touched INT;
BEGIN
  BEGIN TRANSACTION;
  MERGE INTO fines_by_task AS total
  USING (
    SELECT branch, SUM(sign) AS loans, SUM(sign * LEAST(days_late, 20) * 0.25) AS fines
    FROM (SELECT *, IFF(METADATA$ACTION = 'INSERT', 1, -1) AS sign FROM loan_changes WHERE days_late > 0)
    GROUP BY branch
  ) AS change ON total.branch = change.branch
  WHEN MATCHED AND total.loans + change.loans = 0 THEN DELETE
  WHEN MATCHED THEN UPDATE SET loans = total.loans + change.loans, fines = total.fines + change.fines
  WHEN NOT MATCHED THEN INSERT VALUES (change.branch, change.loans, change.fines);
  touched := SQLROWCOUNT;
  COMMIT;
  RETURN touched || ' branches changed';
EXCEPTION
  WHEN OTHER THEN
    ROLLBACK;
    RAISE;
END;

CREATE TASK update_fines SCHEDULE = '1 minute' WHEN SYSTEM$STREAM_HAS_DATA('loan_changes') AS CALL apply_loan_changes();
CREATE TASK update_alarms AFTER update_fines AS
  INSERT OVERWRITE INTO alarms_by_task SELECT branch, fines FROM fines_by_task WHERE fines >= 5;
ALTER TASK update_alarms RESUME;
ALTER TASK update_fines RESUME;

-- After: each table is its query.

CREATE DYNAMIC TABLE fines TARGET_LAG = DOWNSTREAM AS
  SELECT branch, COUNT(*) AS loans, SUM(LEAST(days_late, 20) * 0.25) AS fines FROM loans WHERE days_late > 0 GROUP BY branch;
CREATE DYNAMIC TABLE alarms TARGET_LAG = '1 minute' AS
  SELECT branch, fines FROM fines WHERE fines >= 5;

-- Both follow the same changes.

INSERT INTO loans VALUES (1, 'Quay', 4), (2, 'Quay', 30), (3, 'Hill', 2), (4, 'Park', 0);
CALL SYSTEM$ADVANCE_CLOCK('3 minutes');
UPDATE loans SET days_late = days_late + 21 WHERE id = 4;
DELETE FROM loans WHERE id IN (2, 3);
CALL SYSTEM$ADVANCE_CLOCK('3 minutes');

SELECT 'tasks' AS made_by, f.*, a.branch IS NOT NULL AS alarm FROM fines_by_task f LEFT JOIN alarms_by_task a ON a.branch = f.branch
UNION ALL
SELECT 'dynamic tables', f.*, a.branch IS NOT NULL FROM fines f LEFT JOIN alarms a ON a.branch = f.branch
ORDER BY branch, made_by;
