import pytest
from confluent_kafka.admin import ConfigResource

from messina.clients.kafka.topics import Topic
from messina.config.services import KafkaSettings
from messina.core.errors import MessinaError
from messina.provision.kafka import topics


def observe(admin, name):
    """Return the partitions and retention.ms, or None if there is no such topic."""
    topic = admin.list_topics(timeout=30).topics.get(name)
    if topic is None:
        return None
    [answer] = admin.describe_configs([ConfigResource("topic", name)]).values()
    return len(topic.partitions), answer.result(30)["retention.ms"].value


@pytest.fixture
def ensure(kafka_option):
    settings = KafkaSettings.model_validate(kafka_option)
    return lambda *wanted, check=False: topics.ensure(settings, wanted, check=check)


def test_check_then_apply_then_repeat(module, kafka_option, admin, name):
    other = f"{name}.Other"
    task = {
        "kafka": kafka_option,
        "defaults": {"partitions": 2, "replication_factor": 1, "config": {"retention.ms": 70000}},
        "topics": [
            {"name": name},
            {"name": other, "partitions": 1, "config": {"preallocate": False}},
        ],
    }

    predicted = module("kafka_topic", task, check=True)
    assert predicted["changed"]
    assert observe(admin, name) is None

    assert module("kafka_topic", task)["diff"] == predicted["diff"]
    assert observe(admin, name) == (2, "70000")
    assert observe(admin, other) == (1, "70000")

    repeated = module("kafka_topic", task)
    assert not repeated["changed"]
    assert not repeated.get("failed")


def test_grows_and_notices_a_removed_setting(ensure, admin, name):
    ensure(Topic(name, 1, 1, {"retention.ms": "70000"}))
    wanted = Topic(name, 3, 1, {})

    assert ensure(wanted, check=True).before[name]["config"] == {"retention.ms": "70000"}
    assert observe(admin, name) == (1, "70000")

    assert ensure(wanted).changed
    assert observe(admin, name) == (3, str(7 * 24 * 3600 * 1000))
    assert not ensure(wanted).changed


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((1, 1, {}), "cannot shrink"),
        ((2, 3, {}), "has 1 replicas"),
        ((2, 1, {"retention.ms": "soon"}), "retention.ms"),
        ((2, 1, {"no.such.setting": "1"}), "no.such.setting"),
    ],
)
def test_one_refused_change_stops_all(ensure, admin, name, shape, message, check):
    ensure(Topic(name, 2, 1, {"retention.ms": "70000"}))

    with pytest.raises(MessinaError, match=message):
        ensure(Topic(f"{name}_new", 1, 1, {}), Topic(name, *shape), check=check)

    assert observe(admin, name) == (2, "70000")
    assert observe(admin, f"{name}_new") is None


def test_someone_elses_topics_are_kept_and_warned_of(module, kafka_option, ensure, admin, name):
    capped = {"retention.ms": "70000", "retention.bytes": "5000000"}
    ensure(Topic(name, 2, 1, capped), Topic(f"{name}_too", 1, 1, capped))
    task = {
        "kafka": kafka_option,
        "keep_existing": True,
        "defaults": {"partitions": 3, "replication_factor": 1},
        "topics": [{"name": name}, {"name": f"{name}_too"}, {"name": f"{name}_new"}],
    }

    result = module("kafka_topic", task)

    assert observe(admin, name) == (2, "70000")
    assert list(result["diff"]["after"]) == [f"{name}_new"]
    [warning] = map(str, result["warnings"])
    assert "retention.bytes is 5000000" in warning
    assert f"change {name}, {name}_too." in warning


def test_a_setting_that_someone_elses_kafka_refuses_is_left_out(kafka_option, admin, name):
    settings, warnings = KafkaSettings.model_validate(kafka_option), []
    wanted = Topic(name, 1, 1, {"retention.ms": "70000", "no.such.setting": "1"})
    topics.accept(settings, [wanted], [], warnings.append, check=False)
    assert observe(admin, name) == (1, "70000")
    assert "without no.such.setting=1" in warnings[0]
    with pytest.raises(MessinaError, match=rf"(?s)owner to create these topics.*{name}_new"):
        topics.accept(settings, [Topic(f"{name}_new", 1, 99, {})], [], check=False)
