/**
 * Consistent-hash rings and bounded load.
 *
 * <p>A key hashes to a point on a circle, the circle is cut into arcs, and each arc has an owner,
 * which is the key's <em>home</em>. When an owner comes or goes, only its arcs change hands.
 *
 * <ul>
 *   <li>{@link io.keystay.ring.SlotRing} has numbered owners, such as partitions.
 *   <li>{@link io.keystay.ring.HashRing} has named owners, such as caches.
 *   <li>{@link io.keystay.ring.BoundedLoad} lets a hot key <em>spill</em> clockwise from its home.
 *   <li>{@link io.keystay.ring.Leases} bounds requests in flight in the same way.
 * </ul>
 */
@NullMarked
package io.keystay.ring;

import org.jspecify.annotations.NullMarked;
