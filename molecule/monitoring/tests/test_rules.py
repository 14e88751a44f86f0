"""promtool runs the installed rules on a healthy cluster with one thing wrong."""

import re

import pytest
import yaml
from tests.support.lab import REPOSITORY

HOST, RULES = "warehouse1", "/etc/messina/prometheus/rules.yml"
MINUTES, DAY = 20, 86400
FRESH = f"0+60x{MINUTES}"  # a timestamp that keeps up with the test's clock, which starts at 0
T = '{table="ks.t"}'
POSTGRES_FAILED = 'messina_job_failed{name="messina-postgres-verify"}'
POSTGRES_AGE = 'messina_job_success_age_seconds{name="messina-postgres-verify"}'
REPAIR_AGE = 'messina_job_success_age_seconds{name="messina-node-repair"}'
HEALTHY = {
    'up{job="messina"}': 1,
    'up{job="messina-kafka"}': 1,
    "snapshot_age_hours": 24.9,
    "snapshot_size_mb": 1000,
    "snapshot_previous_size_mb": 1000,
    "snapshot_degraded": 0,
    f"snapshot_failed_table_age_hours{T}": "_",
    "snapshot_running": 0,
    "snapshot_last_success_timestamp_seconds": -100,
    "snapshot_last_failure_timestamp_seconds": -200,
    "snapshot_checked_timestamp_seconds": FRESH,
    f"snapshot_events_timestamp_seconds{T}": FRESH,
    "snapshot_disk_used_ratio": 0.79,
    "snapshot_disk_size_bytes": 1000,
    "snapshot_pinned_bytes": 300,
    "snapshot_drill_passed": 1,
    "snapshot_drill_critical": 0,
    "snapshot_drill_age_seconds": 32 * DAY,
    "messina_postgres_wal_stuck": 0,
    f"messina_replication_lag_seconds{T}": 300,
    f"messina_replication_usual_lag_seconds{T}": 5,
    f"messina_capture_lag_seconds{T}": 5,
    f"messina_log_ttl_seconds{T}": DAY,
    f"messina_topic_retention_seconds{T}": 7 * DAY,
    f"messina_table_paused{T}": 0,
    f"messina_table_blocked{T}": 0,
    f"messina_table_failing_jobs{T}": 0,
    f"messina_connector_running{T}": 1,
    f"messina_dead_letters{T}": 0,
    f"messina_discrepancies{T}": 0,
    f"messina_failed_repairs{T}": 0,
    'messina_recent_repairs{table="ks.t",result="success"}': 0,
    f"messina_recent_gaps{T}": 0,
    f"messina_audit_lag_seconds{T}": 450,
    f"snapshot_table_restorable{T}": 1,
    'snapshot_restore_unfinished{table="ks.t",command="messina restore ks.t"}': "_",
    f"messina_reconciliation_age_seconds{T}": DAY,
    'messina_job_failed{name="messina-drill"}': 0,
    POSTGRES_FAILED: 0,
    POSTGRES_AGE: 8 * DAY,
    REPAIR_AGE: 8 * DAY,
    "snapshot_verification_age_seconds": 8 * DAY,
    "snapshot_verification_failed": 0,
    f"messina_history_verification_age_seconds{T}": 8 * DAY,
    f"messina_history_verification_failed{T}": 0,
    'messina_unit_active{unit="kafka"}': 1,
    'messina_service_up{service="kafka"}': 1,
    "messina_kafka_under_replicated_topics": 0,
    "messina_disk_used_ratio": 0.89,
    "messina_certificate_expiry_timestamp_seconds": 31 * DAY,
}


def behind(replica, capture):
    return {"messina_replication_lag_seconds": replica, "messina_capture_lag_seconds": capture}


# What differs from HEALTHY, and every alert that must then fire.
CASES = [
    ({}, ""),
    ({"snapshot_age_hours": 25.1}, "BackupTooOld"),
    ({"snapshot_age_hours": 30, "snapshot_running": 1}, ""),
    ({"snapshot_age_hours": 38, "snapshot_running": 1}, "BackupTooOld"),
    ({"snapshot_size_mb": 899}, "BackupSizeChanged"),
    ({"snapshot_size_mb": 901}, ""),
    ({"snapshot_size_mb": 1199}, ""),
    ({"snapshot_size_mb": 1201}, "BackupSizeChanged"),
    ({"snapshot_size_mb": 0}, "BackupSizeChanged"),
    ({"snapshot_size_mb": 9, "snapshot_previous_size_mb": 1}, ""),
    ({"snapshot_degraded": 1}, "BackupDegraded"),
    ({"snapshot_failed_table_age_hours": 24.9}, "TableBackupFailed"),
    ({"snapshot_failed_table_age_hours": 25.1}, "TableUnprotected"),
    ({"snapshot_last_failure_timestamp_seconds": -50}, "BackupFailed"),
    ({"snapshot_disk_used_ratio": 0.81}, "SnapshotsFillingDisk"),
    ({"snapshot_disk_used_ratio": 0.81, "snapshot_pinned_bytes": 10}, ""),
    ({"snapshot_events_timestamp_seconds": -900}, "EventArchiveBehind"),
    ({"snapshot_drill_passed": 0, "snapshot_drill_critical": 1}, "DrillFailed"),
    ({"snapshot_drill_passed": 0}, "DrillNotPassed"),
    ({"snapshot_drill_age_seconds": 36 * DAY}, "DrillOverdue"),
    ({"snapshot_checked_timestamp_seconds": 0}, "AgentSilent"),
    ({"messina_postgres_wal_stuck": 1}, "WalArchiveStuck"),
    (behind(306, 5), "ReplicationLag"),
    (behind(3600, 5) | {"messina_replication_usual_lag_seconds": 7200}, ""),
    (behind(DAY * 0.49, DAY * 0.49) | {"messina_table_paused": 1}, ""),
    (behind(DAY * 0.51, DAY * 0.51) | {"messina_table_paused": 1}, "LogExpiring"),
    (behind(DAY * 3.6, 5), "ReplicationLag TopicExpiring"),
    (behind(DAY * 3.6, DAY * 3.6), "ReplicationLag LogExpiring"),
    ({"messina_table_failing_jobs": 1}, "TaskFailed"),
    ({"messina_connector_running": 0}, "TaskFailed"),
    ({"messina_table_blocked": 1}, "SchemaChangeBlocked"),
    ({"messina_dead_letters": 1}, "DeadLetters"),
    ({"messina_discrepancies": 1}, "UnresolvedDifferences"),
    ({"messina_failed_repairs": 1}, "RepairFailed"),
    ({"messina_recent_repairs": 1}, "RowsRepaired"),
    ({"messina_recent_gaps": 1}, "Gap"),
    ({"messina_audit_lag_seconds": 1201}, "AuditBehind"),
    (behind(3600, 5) | {"messina_audit_lag_seconds": 3750}, "ReplicationLag"),
    ({"snapshot_table_restorable": 0}, "TableNotRestorable"),
    ({"snapshot_restore_unfinished": 1}, "RestoreUnfinished"),
    ({"snapshot_restore_unfinished": 1, "snapshot_checked_timestamp_seconds": 0}, "AgentSilent"),
    ({"messina_reconciliation_age_seconds": 3 * DAY}, "ReconciliationOverdue"),
    ({'messina_job_failed{name="messina-drill"}': 1}, "JobFailed"),
    ({POSTGRES_FAILED: 1}, "PostgresBackupUnverified"),
    ({POSTGRES_AGE: 9.1 * DAY}, "PostgresVerificationOverdue"),
    ({REPAIR_AGE: 9.1 * DAY}, "NodeRepairOverdue"),
    ({"snapshot_verification_failed": 1}, "BackupDamaged"),
    ({"snapshot_verification_age_seconds": 9.1 * DAY}, "BackupVerificationOverdue"),
    ({"messina_history_verification_failed": 1}, "HistoryDamaged"),
    ({"messina_history_verification_age_seconds": 9.1 * DAY}, "HistoryVerificationOverdue"),
    ({"messina_service_up": 0}, "ServiceDown"),
    ({"messina_unit_active": 0, 'up{job="messina-kafka"}': 0}, "ServiceDown"),
    ({"up": 0}, "ExporterDown"),
    ({'up{job="messina-kafka"}': 0}, "ExporterDown"),
    ({"messina_kafka_under_replicated_topics": 1}, "KafkaUnderReplicated"),
    ({"messina_disk_used_ratio": 0.91}, "DiskFull"),
    ({"messina_certificate_expiry_timestamp_seconds": 29 * DAY}, "CertificateExpiring"),
]


def as_promtool_test(changes, alerts):
    series = []
    for selector, usual in HEALTHY.items():
        name, _, labels = selector.rstrip("}").partition("{")
        value = changes.get(selector, changes.get(name, usual))
        series.append(
            {
                "series": f'{name}{{cluster="c",instance="h",{labels}}}',
                "values": value if isinstance(value, str) else f"{value}+0x{MINUTES}",
            }
        )
    firing = [{"labels": f'{{alertname="Messina{name}"}}', "value": 1} for name in alerts.split()]
    asked = {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})'}
    return {
        "interval": "1m",
        "input_series": series,
        "promql_expr_test": [asked | {"eval_time": f"{MINUTES}m", "exp_samples": firing}],
    }


def run_promtool(lab, rule_file, tests):
    text = yaml.safe_dump({"rule_files": [rule_file], "tests": tests})
    lab.exec(HOST, "promtool", "test", "rules", "/dev/stdin", input=text)


@pytest.fixture(scope="module")
def rules(lab):
    (group,) = yaml.safe_load(lab.exec(HOST, "cat", RULES).stdout)["groups"]
    return group["rules"]


def test_each_fault_fires_its_alerts_and_no_other(lab):
    run_promtool(lab, RULES, [as_promtool_test(*case) for case in CASES])


def test_a_disk_that_will_be_full_within_a_day_warns(lab):
    def case(values, hours, *, warns):
        asked = 'count(ALERTS{alertname="MessinaDiskFilling",alertstate="firing"})'
        expected = {"expr": asked, "eval_time": f"{hours}h", "exp_samples": [{"value": 1}] * warns}
        series = {"series": 'messina_disk_used_ratio{cluster="c",instance="h"}', "values": values}
        return {"interval": "1m", "input_series": [series], "promql_expr_test": [expected]}

    quick, slow = "0.5+0.0003x480", "0.5+0.0001x480"  # 43% and 14% a day
    cases = [case(quick, 7, warns=True), case(slow, 7, warns=False), case(quick, 5, warns=False)]
    run_promtool(lab, RULES, cases)


def test_the_files_for_another_prometheus_and_its_heartbeat(lab, tmp_path):
    task = {"import_role": {"name": "messina.stack.monitoring", "tasks_from": "export"}}
    play = {"hosts": HOST, "gather_facts": False, "tasks": [task]}
    (tmp_path / "play.yml").write_text(yaml.safe_dump([play]))
    files, asked = tmp_path / "files", {"monitoring_heartbeat_url": "http://127.0.0.1/"}
    lab.playbook(tmp_path / "play.yml", variables=asked | {"messina_monitoring_files": files})
    there = lab.exec(HOST, "mktemp", "--directory").stdout.strip()
    for file in files.iterdir():
        lab.exec(
            HOST,
            "install",
            "--mode=600",
            "/dev/stdin",
            f"{there}/{file.name}",
            input=file.read_text(),
        )
    lab.exec(HOST, "promtool", "check", "config", f"{there}/scrape.yml")
    assert (files / "password").read_text() == lab.secret("messina_monitoring_password")

    beating, undelivered = as_promtool_test({}, "Heartbeat"), as_promtool_test({}, "")
    failures = {"series": "alertmanager_notifications_failed_total", "values": f"0+1x{MINUTES}"}
    undelivered["input_series"].append(failures)
    run_promtool(lab, f"{there}/rules.yml", [beating, undelivered])
    lab.exec(HOST, "rm", "--recursive", there)


def test_each_alert_has_a_case(rules):
    tested = {f"Messina{name}" for _, alerts in CASES for name in alerts.split()}
    assert {rule["alert"] for rule in rules} == {*tested, "MessinaDiskFilling"}


def test_each_alert_links_to_its_entry_in_the_served_runbook(lab, rules):
    with lab.prometheus() as prometheus:
        for rule in rules:
            url, anchor = rule["annotations"]["runbook_url"].split("#")
            entry = f'<h2 id="{anchor}">{rule["alert"]}</h2>\n<p><b>Meaning:</b> '
            page = prometheus.get(url).text
            assert (entry in page, "<code>messina doctor</code>" in page) == (True, True)


def test_each_metric_is_in_the_manual():
    manual = (REPOSITORY / "docs/monitoring.md").read_text()
    names = {re.match(r"\w+", selector)[0] for selector in HEALTHY} - {"up"}
    assert {name for name in names if f"`{name}`" not in manual} == set()
