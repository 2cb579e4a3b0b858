CREATE TABLE v AS SELECT
  column1::INT AS id, column2::INT AS i, column3::NUMBER(4) AS k, column4::NUMBER(12,3) AS d, column5::NUMBER(30,10) AS w,
  column6::FLOAT AS f, column7::STRING AS s, column8::STRING AS u, column9::TIMESTAMP_NTZ AS ts, column9::TIMESTAMP_NTZ::DATE AS day,
  column9::TIMESTAMP_NTZ::TIME AS tm, column9::TIMESTAMP_LTZ AS ltz, (column9 || ' -0730')::TIMESTAMP_TZ AS tz, column10::STRING AS written,
  column11::STRING AS j, TRY_PARSE_JSON(column11) AS o, TRY_PARSE_JSON(column12)::ARRAY AS a, column13::BOOLEAN AS b,
  TO_BINARY(column7, 'UTF-8') AS bin
FROM VALUES
  (1, 7, 2, '12.345', '0.0000000005', '1.5', 'Hello, World', 'o', '2024-02-29 13:45:30.123456789', '2024-03-10 02:30:00',
   '{"k": 1.50, "a": {"b": [1, "x", null]}, "s": "q\\"\\u00e9"}', '[3, 1, "b", 1, null]', TRUE),
  (2, -7, -3, '-2.500', '-12345678901234567890.5', '-0.1', '  padded  ', ' ', '1969-12-31 23:59:59.999999999', ' 12.50 ',
   '[1, [2, {"z": 1e2}], true,]', '[]', FALSE),
  (3, 0, 0, '0', '1', '0', '', '', '2021-01-03 00:00:00', '1e3', '"text"', '[[1, 2], {"x": "],"}]', TRUE),
  (4, 123456789012, 5, '999999999.995', '2.5', '1e20', 'éß😀,a_b%c', '%', '9999-12-01 23:59:59.5', '31-Jan-2020', '{b: \'single\', a: -0.0}',
   '["x", undefined, -1.25]', NULL),
  (5, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (6, 7, 1, '0.005', '-3.5', '123456.789e-12', 'a1b22c333\n"4', '22', '2023-11-05 01:30:00', '1700000000', '{"broken": ', '[10, 9]', FALSE),
  (7, 2, 3, '3.5', '0.3333333333', '2.5', 'x', 'xy', '1900-01-31 12:00:00', '2020-02-30', '12', '[1]', TRUE),
  (8, 3, 2, '1', '7', '3', 'yes', 'e', '2020-12-31 06:07:08', '2020-06-01T08:09:10.123+05:30', 'null', '[true, false]', TRUE)
