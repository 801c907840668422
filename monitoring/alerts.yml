# Prometheus alert rules. Scrape every service's /metrics under the job name "orderlakehouse".
groups:
  - name: orderlakehouse
    rules:
      - alert: ServiceDown
        expr: up{job="orderlakehouse"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} is not responding'
          runbook: docs/operations.md#servicedown
      - alert: ServiceNotReady
        expr: olh_ready == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} is not ready; its /readyz response gives the cause'
          runbook: docs/operations.md#servicenotready
      - alert: BusinessWaiting
        expr: olh_consumer_waiting_topics > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: 'Ingestion is blocked for {{ $value }} businesses; olh status gives the cause'
          runbook: docs/operations.md#businesswaiting
      - alert: OrdersLate
        expr: olh_consumer_oldest_record_seconds > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'The oldest pending order is {{ $value | humanizeDuration }} old'
          runbook: docs/operations.md#orderslate
      - alert: RecordsDeletedUnread
        expr: olh_consumer_skipped_records_total > 0
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} records were deleted from Kafka before they were read'
          runbook: docs/operations.md#recordsdeletedunread
      - alert: DataLost
        expr: olh_storage_mismatches > 0 or olh_hdfs_missing_blocks > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: HDFS or Kafka has lost data; olh status reports which
          runbook: docs/operations.md#datalost
      - alert: RetentionFailing
        expr: olh_maintenance_failures > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: Old records are not being deleted; olh status gives the cause
          runbook: docs/operations.md#retentionfailing
      - alert: DeadLettersOpen
        expr: olh_dead_letters_open > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} dead letters are unresolved'
          runbook: docs/operations.md#deadlettersopen
      - alert: TableBehind
        expr: olh_lake_behind_seconds > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'The table is missing orders that were written to HDFS {{ $value | humanizeDuration }} ago'
          runbook: docs/operations.md#tablebehind
      - alert: LinesRejected
        expr: olh_lake_rejected_files > 0
        labels: { severity: warning }
        annotations:
          summary: A day file has lines that are not valid orders
          runbook: docs/operations.md#linesrejected
      - alert: DiskLow
        expr: olh_kafka_free_bytes / olh_kafka_total_bytes < 0.1 or olh_hdfs_free_bytes / olh_hdfs_total_bytes < 0.1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of Kafka's or HDFS's disk is free"
          runbook: docs/operations.md#disklow
      - alert: CopiesMissing
        expr: olh_hdfs_blocks_short_of_copies > 0 or olh_kafka_live_brokers < olh_kafka_brokers
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A broker or a DataNode is unavailable, so the next failure could stop the platform
          runbook: docs/operations.md#copiesmissing
      - alert: NameNodeNearCapacity
        expr: olh_hdfs_objects / olh_hdfs_objects_capacity > 0.7
        labels: { severity: warning }
        annotations:
          summary: "HDFS has {{ $value | humanizePercentage }} of the files and blocks that the NameNode's heap holds"
          runbook: docs/operations.md#namenodenearcapacity
      - alert: BusinessesNearLimit
        expr: olh_businesses / olh_businesses_limit > 0.9
        labels: { severity: warning }
        annotations:
          summary: 'The region is at {{ $value | humanizePercentage }} of its business limit'
          runbook: docs/operations.md#businessesnearlimit
