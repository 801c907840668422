"""Spark baseline. Reads one JSON command per line and responds with a line that starts with RESPONSE."""

import json
import sys
import time
from datetime import datetime

from pyspark.sql import SparkSession

builder = SparkSession.builder.master("local[2]")
for name, value in json.loads(sys.argv[1]).items():
    builder = builder.config(name, value)
spark = builder.getOrCreate()
spark.sparkContext.setLogLevel("ERROR")

ORDER = """eventId string, receivedAt timestamp, businessId string, regionId string, stateId string, outletId string,
  orderTime string, orderId string, currency string, kind string, discount decimal(15,4),
  products array<struct<name: string, quantity: decimal(14,3), price: decimal(15,4), discount: decimal(15,4)>>"""

queries = []
batches = {}


def read_values(brokers, extra_options=None):
    options = {
        "kafka.bootstrap.servers": brokers,
        "subscribePattern": "[0-9]{9}",
        "startingOffsets": "earliest",
        "kafka.group.id": f"spark-{len(queries)}",
        "kafka.fetch.max.wait.ms": 5,
        "kafka.max.poll.records": 10000,
        "kafka.receive.buffer.bytes": -1,
        "kafka.enable.metrics.push": "false",
        **(extra_options or {}),
    }
    return spark.readStream.format("kafka").options(**options).load().selectExpr("string(value) AS value").coalesce(2)


def start_query(frame, output_format, partition_columns, root):
    writer = frame.writeStream.format(output_format).partitionBy(*partition_columns).option("checkpointLocation", f"{root}-checkpoint")
    queries.append(writer.start(root))
    # Wait for startup: a query that is suspended while starting times out in an HDFS call.
    queries[-1].processAllAvailable()


def start_ingestion(brokers, root, options=None):
    ids = ["regionId", "businessId", "stateId"]
    # The producer's lines start with fields of fixed width, which is quicker than parsing them.
    field_ranges = {"businessId": (105, 9), "regionId": (128, 3), "stateId": (144, 6), "orderTime": (190, 10)}
    frame = read_values(brokers, options).selectExpr("value", *(f"substr(value, {position}, {size}) AS {name}" for name, (position, size) in field_ranges.items()))
    date = ["substr(orderTime, 1, 4) AS y", "substr(orderTime, 6, 2) AS m", "substr(orderTime, 9, 2) AS d"]
    start_query(frame.selectExpr("value", *ids, *date), "text", ids + ["y", "m", "d"], root)


def read_table_rows(brokers):
    def build_sum_sql(term):
        return f"aggregate(products, 0::decimal(38,7), (sum, p) -> (sum + ({term})::decimal(37,7))::decimal(38,7))"

    sign = "if(kind = 'refund', -1, 1)"
    frame = read_values(brokers).selectExpr(f"inline(array(from_json(value, '{ORDER}')))")
    return frame.selectExpr(
        "* EXCEPT (orderTime)",
        "timestamp(orderTime) AS orderTime",
        "date(substr(orderTime, 1, 10)) AS orderDate",
        "substr(orderTime, 1, 7) AS orderMonth",
        f"{sign} * {build_sum_sql('p.quantity * p.price')} AS gross",
        f"{sign} * ({build_sum_sql('p.quantity * p.price - coalesce(p.discount, 0)')} - coalesce(discount, 0)) AS total",
    )


def build_table(brokers, root):
    start_query(read_table_rows(brokers), "delta", ["regionId", "businessId", "orderMonth"], root)


def build_low_latency_table(brokers, root):
    """Writes one unpartitioned file per batch, in one task, which leaves the other task slot to queries."""
    spark.conf.set("spark.databricks.delta.snapshotPartitions", 1)
    spark.conf.set("spark.sql.shuffle.partitions", 1)
    spark.conf.set("spark.sql.adaptive.enabled", False)
    # Queries skip files by receivedAt, which is the second column.
    spark.conf.set("spark.databricks.delta.properties.defaults.dataSkippingNumIndexedCols", 2)
    start_query(read_table_rows(brokers).coalesce(1), "delta", [], root)


def wait_until_written(expected_count):
    """Returns the seconds since the first new batch resolved its offsets, by Spark's clock, which excludes suspended time."""
    before = set(batches)
    while True:
        for index, query in enumerate(queries):
            if query.exception():
                raise query.exception()
            last = query.lastProgress
            if not last or (index, last.batchId) in batches or last.numInputRows == 0 and (index, last.batchId - 1) in batches:
                continue
            for progress in query.recentProgress:
                started_at = datetime.fromisoformat(progress.timestamp.replace("Z", "+00:00")).timestamp()
                if progress.numInputRows > 0:
                    resolved_at = started_at + progress.durationMs.get("latestOffset", 0) / 1000
                    batches[index, progress.batchId] = (progress.numInputRows, resolved_at, started_at + progress.batchDuration / 1000)
        if sum(rows for rows, _, _ in batches.values()) >= expected_count * len(queries):
            new = [batch for key, batch in batches.items() if key not in before]
            return max(end for _, _, end in new) - min(started_at for _, started_at, _ in new) if new else 0
        time.sleep(0.5)


def run_sql(text):
    started_at = time.perf_counter()
    rows = spark.sql(text).collect()
    return {"seconds": time.perf_counter() - started_at, "rows": [[None if cell is None else str(cell) for cell in row] for row in rows]}


def clear_caches():
    spark.catalog.clearCache()
    spark._jvm.org.apache.spark.sql.delta.DeltaLog.clearCache()


def get_pid():
    return spark._jvm.java.lang.ProcessHandle.current().pid()


for line in sys.stdin:
    name, *arguments = json.loads(line)
    print("RESPONSE", json.dumps(globals()[name](*arguments)), flush=True)
