"""Settings of someone else's topics that work today, and can lose or stop events later."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from messina.clients.kafka import topics
from messina.clients.kafka.client import connect_admin
from messina.clients.kafka.topics import Topic
from messina.config.services import KafkaSettings

_SAFE = {"retention.bytes": "-1", "unclean.leader.election.enable": "false"}
_AT_LEAST = {
    "min.insync.replicas": "losing a broker can lose events",
    "max.message.bytes": "a larger event is set aside",
}


def warnings(settings: KafkaSettings, wanted: Sequence[Topic]) -> list[str]:
    """One for each risk, naming the topics that run it."""
    admin, sharing = connect_admin(settings), defaultdict(list)
    for topic in wanted:
        if found := topics.describe(admin, topic.name):
            config = topics.effective_config(admin, topic.name)
            for risk in risks(topic, found.replication_factor, config):
                sharing[risk].append(topic.name)
    return [f"{risk}. Ask the owner to change {', '.join(on)}." for risk, on in sharing.items()]


def risks(wanted: Topic, replicas: int, config: Mapping[str, str]) -> Iterator[str]:
    """What the inventory itself asks for is no risk."""
    asked = _SAFE | dict(wanted.config)
    if replicas < wanted.replication_factor:
        yield (
            f"The replication factor is {replicas}, not {wanted.replication_factor}:"
            " losing a broker can lose events"
        )
    for key, harm in _AT_LEAST.items():
        if key in asked and key in config and int(config[key]) < int(asked[key]):
            yield f"{key} is {config[key]}, not {asked[key]}: {harm}"
    unclean = "unclean.leader.election.enable"
    if config.get(unclean) == "true" != asked[unclean] and replicas > 1:
        yield f"{unclean} is true: a replica that lacks events can take over"
    limit = config.get("retention.bytes", "-1")
    if limit not in ("-1", asked["retention.bytes"]) and "delete" in config["cleanup.policy"]:
        yield f"retention.bytes is {limit}: events can go before the alert on retention fires"
