"""Runs Spark and deltalake on the table at argv[1]. Reads JSON requests, one per line, and prints RESPONSE lines."""
import json
import sys

import pyarrow.compute as pc
from deltalake import DeltaTable
from pyspark.sql import SparkSession

table = sys.argv[1]
spark = (
    SparkSession.builder.master("local[2]")
    .config("spark.ui.enabled", "false")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.sql.shuffle.partitions", "2")
    .config("spark.databricks.delta.snapshotPartitions", "2")
    .config("spark.sql.session.timeZone", "UTC")
    .config("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
    .config("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
    .getOrCreate()
)


def summarize_rows(arrow):
    def format_row(row):
        products = [[p["name"], f"{p['quantity']:f}", f"{p['price']:f}"] for p in row["products"]]
        time = row["orderTime"].strftime("%Y-%m-%d %H:%M:%S.%f")
        return [row["eventId"], row["businessId"], row["stateId"], time, products, f"{row['total']:f}", row["extra"]]

    return {"rows": sorted(map(format_row, arrow.to_pylist())), "sum": f"{pc.sum(arrow['total']).as_py():f}"}


def read_table(latest_time):
    frame = spark.read.format("delta").load(table)
    return {
        "spark": summarize_rows(frame.toArrow()),
        "deltalake": summarize_rows(DeltaTable(table).to_pyarrow_table()),
        # A filter on the newest time shows whether the files' statistics hide a row.
        "latestCount": frame.where(f"orderTime >= timestamp'{latest_time}'").count(),
    }


def run_spark_sql(sql):
    spark.sql(sql.replace("{table}", f"delta.`{table}`")).collect()


OPERATIONS = {
    "read": read_table,
    "sparkSql": run_spark_sql,
    "sparkCheckpoint": lambda _: spark._jvm.org.apache.spark.sql.delta.DeltaLog.forTable(
        spark._jsparkSession, table
    ).checkpoint(),
    "deltalakeCompact": lambda business_id: DeltaTable(table).optimize.compact([("businessId", "=", business_id)]),
    "deltalakeDelete": lambda predicate: DeltaTable(table).delete(predicate),
    "deltalakeCheckpoint": lambda _: DeltaTable(table).create_checkpoint(),
}

for line in sys.stdin:
    request = json.loads(line)
    try:
        response = {"result": OPERATIONS[request["operation"]](request.get("argument"))}
    except Exception as error:
        response = {"error": str(error)}
    print("RESPONSE", json.dumps(response), flush=True)
