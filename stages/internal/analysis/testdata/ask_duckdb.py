"""Reads a JSON list of SQL scripts, and prints the rows of each one's last query, with every value as text."""

import json
import sys

import duckdb

database = duckdb.connect(config={"threads": 1})
database.execute("CREATE MACRO defined(x) AS CASE WHEN isnan(x) THEN NULL ELSE x END")
answers = []
for script in json.load(sys.stdin):
    rows = database.execute(script).fetchall()
    answers.append([[None if value is None else str(value).lower() for value in row] for row in rows])
json.dump(answers, sys.stdout)
