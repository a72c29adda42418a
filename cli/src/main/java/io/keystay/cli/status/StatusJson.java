package io.keystay.cli.status;

import io.keystay.cli.report.Json;
import io.keystay.kafka.growth.TopicStatus;
import io.keystay.kafka.growth.status.GroupStatus;
import io.keystay.kafka.growth.status.GrowthUnderWay;
import java.util.List;
import java.util.Locale;

/** Topics' statuses for a program. {@code docs/status.md} lists the fields. */
final class StatusJson {
  private StatusJson() {}

  static String of(List<TopicStatus> topics) {
    return new Json().objects("topics", topics, StatusJson::putTopic).finish();
  }

  private static void putTopic(Json json, TopicStatus topic) {
    json.put("topic", topic.topic())
        .put("base", topic.base().map(Object::toString).orElse(null))
        .put("activePartitions", topic.activePartitions())
        .put("partitions", topic.partitions())
        .objects(
            "growths",
            topic.growths(),
            (item, past) ->
                item.put("from", past.from()).put("to", past.to()).put("cutover", past.cutover()))
        .put("underWay", (Object) null)
        .objects("groups", topic.groups(), StatusJson::putGroup);
    topic.underWay().ifPresent(growth -> putGrowth(json.object("underWay"), growth));
  }

  private static void putGrowth(Json json, GrowthUnderWay growth) {
    json.put("from", growth.from())
        .put("to", growth.to())
        .put("cutover", growth.cutover())
        .put("command", word(growth.command()))
        .put("step", growth.heartbeat().map(GrowthUnderWay.Heartbeat::step).orElse(null))
        .put("heartbeat", growth.heartbeat().map(beat -> beat.time().toString()).orElse(null))
        .put("paused", growth.paused())
        .objects(
            "producers",
            growth.producers(),
            (item, process) ->
                item.put("client", process.client())
                    .put("count", process.count())
                    .put("drained", process.drained())
                    .put("problem", process.problem().orElse(null)));
  }

  private static void putGroup(Json json, GroupStatus group) {
    json.put("group", group.group())
        .put("kind", word(group.kind()))
        .put("heldPartitions", group.heldPartitions())
        .put("awaitsSwitch", group.awaitsSwitch())
        .objects(
            "behind",
            group.behind(),
            (item, gap) ->
                item.put("partition", gap.partition())
                    .put("position", gap.position())
                    .put("cut", gap.cut()));
  }

  private static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}
