package io.keystay.kafka.gate;

import static java.util.Comparator.comparingInt;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Matches slots to members, where a slot is one partition number of co-partitioned topics.
 *
 * <p>Balance comes first: each member gets the same quota, and at most one of the extra slots that
 * the division leaves over. Racks come second, and stickiness third. So there are two rounds, the
 * first for matches within a rack and the second for any. In each, slots go back to their previous
 * owners while those have room, and then every free slot looks for an augmenting path: a chain of
 * members that each take a slot and pass one on, up to a member with room. That makes the first
 * round a maximum matching. Without racks every path has one member, and no kept slot moves.
 */
final class BalancedMatching {
  /**
   * @param previousOwners several only if the topics were not co-partitioned before
   * @param racks those from which the slot can be read without leaving the rack
   */
  record Slot(List<String> previousOwners, Set<String> racks) {}

  /**
   * @param rack empty if the member names none, and then every slot suits it
   */
  record Member(String id, String rack) {}

  /**
   * One link of an augmenting path: the member takes the slot from the member before it. Or, if the
   * slot is {@link #NONE}, it yields its right to an extra slot to that member.
   */
  private record Link(int member, int slot, @Nullable Link before) {}

  private static final int NONE = -1;

  private final List<Slot> slots;
  private final List<Member> members;
  private final Map<String, Integer> indexOfId = new HashMap<>();
  private final List<Set<Integer>> shares = new ArrayList<>();
  private final int[] owners;
  private final int quota;
  private int freeExtras;

  private BalancedMatching(List<Slot> slots, List<Member> members) {
    this.slots = slots;
    this.members = members;
    for (Member member : members) {
      indexOfId.put(member.id(), shares.size());
      shares.add(new LinkedHashSet<>());
    }
    owners = new int[slots.size()];
    Arrays.fill(owners, NONE);
    quota = slots.size() / members.size();
    freeExtras = slots.size() % members.size();
  }

  /** Returns the id of each slot's member. Earlier members are first in line for an extra slot. */
  static List<String> of(List<Slot> slots, List<Member> members) {
    var matching = new BalancedMatching(slots, members);
    matching.round(true);
    matching.round(false);
    return Arrays.stream(matching.owners).mapToObj(owner -> members.get(owner).id()).toList();
  }

  private void round(boolean withinRacks) {
    for (int slot = 0; slot < owners.length; slot++) {
      for (String id : slots.get(slot).previousOwners()) {
        int member = indexOfId.getOrDefault(id, NONE);
        if (owners[slot] == NONE
            && member != NONE
            && hasRoom(member)
            && suits(slot, member, withinRacks)) {
          give(slot, member);
        }
      }
    }
    List<Integer> emptiestFirst =
        IntStream.range(0, members.size())
            .boxed()
            .sorted(comparingInt(member -> shares.get(member).size()))
            .toList();
    Set<Set<String>> fullRacks = new HashSet<>();
    for (int slot = 0; slot < owners.length; slot++) {
      Set<String> racks = slots.get(slot).racks();
      if (owners[slot] == NONE
          && !fullRacks.contains(racks)
          && !augment(slot, emptiestFirst, withinRacks)) {
        fullRacks.add(racks);
      }
    }
  }

  /** Searches breadth first, so that as few slots as possible change hands. */
  private boolean augment(int free, List<Integer> order, boolean withinRacks) {
    boolean[] reached = new boolean[members.size()];
    Set<Set<String>> racksTried = new HashSet<>();
    Deque<Link> paths = new ArrayDeque<>();
    Iterable<Integer> offered = List.of(free);
    Link path = null;
    while (true) {
      for (int slot : offered) {
        if (racksTried.add(slots.get(slot).racks())) {
          for (int member : order) {
            if (!reached[member] && suits(slot, member, withinRacks)) {
              reached[member] = true;
              paths.add(new Link(member, slot, path));
              if (hasRoom(member)) {
                shiftAlong(paths.getLast());
                return true;
              }
            }
          }
        }
      }
      if (path != null && shares.get(path.member()).size() == quota) {
        for (int member : order) {
          if (!reached[member] && shares.get(member).size() > quota) {
            reached[member] = true;
            paths.add(new Link(member, NONE, path));
          }
        }
      }
      path = paths.poll();
      if (path == null) {
        return false;
      }
      offered = shares.get(path.member());
    }
  }

  private void shiftAlong(Link last) {
    for (Link link = last; link != null; link = link.before()) {
      if (link.slot() != NONE) {
        give(link.slot(), link.member());
      }
    }
  }

  private void give(int slot, int member) {
    if (owners[slot] != NONE) {
      Set<Integer> share = shares.get(owners[slot]);
      freeExtras += share.size() > quota ? 1 : 0;
      share.remove(slot);
    }
    owners[slot] = member;
    shares.get(member).add(slot);
    freeExtras -= shares.get(member).size() > quota ? 1 : 0;
  }

  private boolean hasRoom(int member) {
    int size = shares.get(member).size();
    return size < quota || (size == quota && freeExtras > 0);
  }

  private boolean suits(int slot, int member, boolean withinRacks) {
    String rack = members.get(member).rack();
    return !withinRacks || rack.isEmpty() || slots.get(slot).racks().contains(rack);
  }
}
