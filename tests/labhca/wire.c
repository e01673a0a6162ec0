// SPDX-License-Identifier: GPL-2.0-only
/* What becomes of a frame between its two ports. All of it runs under lab_lock. */
#include "labhca.h"

/* How long a reordered packet waits for another to overtake it. */
#define STRAGGLER_MS 20

/* A frame that has outlived its post_send. */
struct lab_copy {
	struct list_head node;
	struct lab_frame frame;
	struct ib_grh grh;
	struct ib_sge sge;
	u8 mad[];
};

static bool owns_lid(const struct lab_port *port, u16 lid)
{
	return (lid & ~lab_path_mask(port)) == be16_to_cpu(port->now.info.lid);
}

static bool deliver(struct lab_port *port, const struct lab_frame *frame)
{
	u16 dlid = frame->header.dlid;

	if (!port->carrier)
		return false;
	if (port->hca->link)
		return !lab_link_forward(port->hca->link, frame);
	if (owns_lid(port, dlid))
		lab_receive(port, frame);
	else if (port->peer && (owns_lid(port->peer, dlid) || dlid == LAB_PERMISSIVE))
		lab_receive(port->peer, frame);
	else
		return false;
	return true;
}

void lab_route(struct lab_port *port, const struct lab_frame *frame)
{
	if (!deliver(port, frame))
		port->counts.unroutable++;
}

static struct lab_copy *copy_frame(const struct lab_frame *frame)
{
	struct lab_copy *copy;

	copy = kmalloc(struct_size(copy, mad, frame->header.len), GFP_ATOMIC | __GFP_NOWARN);
	if (!copy)
		return NULL;
	lab_gather(copy->mad, frame);
	copy->sge = (struct ib_sge){ .addr = (uintptr_t)copy->mad, .length = frame->header.len };
	copy->frame = (struct lab_frame){
		.header = frame->header, .sges = &copy->sge, .num_sge = 1,
	};
	if (frame->grh) {
		copy->grh = *frame->grh;
		copy->frame.grh = &copy->grh;
	}
	return copy;
}

static void release_straggler(struct lab_port *port)
{
	if (!port->straggler)
		return;
	lab_route(port, &port->straggler->frame);
	kfree(port->straggler);
	port->straggler = NULL;
}

static void straggler_expired(struct work_struct *work)
{
	spin_lock_irq(&lab_lock);
	release_straggler(container_of(work, struct lab_port, straggler_work.work));
	spin_unlock_irq(&lab_lock);
}

static bool keep_straggler(struct lab_port *port, const struct lab_frame *frame)
{
	port->straggler = copy_frame(frame);
	if (!port->straggler)
		return false;
	port->counts.reordered++;
	mod_delayed_work(system_long_wq, &port->straggler_work, msecs_to_jiffies(STRAGGLER_MS));
	return true;
}

static void hold(struct lab_port *port, const struct lab_frame *frame)
{
	struct lab_copy *copy = port->counts.held_packets < LAB_DEPTH ? copy_frame(frame) : NULL;

	if (!copy) {
		port->counts.lost++;
		return;
	}
	list_add_tail(&copy->node, &port->held);
	port->counts.held_packets++;
}

void lab_release_packets(struct lab_port *port, u32 count)
{
	while (count-- && !list_empty(&port->held)) {
		struct lab_copy *copy = list_first_entry(&port->held, struct lab_copy, node);

		list_del(&copy->node);
		port->counts.held_packets--;
		lab_route(port, &copy->frame);
		kfree(copy);
	}
}

static bool chance(struct lab_port *port, u32 percent)
{
	return prandom_u32_state(&port->random) % 100 < percent;
}

void lab_route_badly(struct lab_port *port, const struct lab_frame *frame)
{
	struct lab_faults *faults = &port->faults;
	/* Three draws a packet, so that a seed picks the same packets whatever else is set. */
	bool lose = chance(port, faults->loss);
	bool duplicate = chance(port, faults->duplicate);
	bool reorder = chance(port, faults->reorder);

	if (lab_fires(&faults->drop) || lose) {
		port->counts.lost++;
		return;
	}
	if (faults->hold_packets) {
		hold(port, frame);
		return;
	}
	if (duplicate) {
		port->counts.duplicated++;
		lab_route(port, frame);
	}
	if (reorder && !port->straggler && keep_straggler(port, frame))
		return;
	lab_route(port, frame);
	release_straggler(port);
}

/* Works out the two flags that the data path looks at. */
void lab_port_changed(struct lab_port *port)
{
	lockdep_assert_held(&lab_lock);
	port->faulty = port->hca->powered && memchr_inv(&port->faults, 0, sizeof(port->faults));
	/* ibsim knows for itself when a bridged port's link is down. */
	port->carrier = port->hca->powered &&
			(port->hca->link || lab_port_state(&port->now) != IB_PORT_DOWN);
}

/* Ends every fault, and lets go of all that was kept back. */
void lab_heal(struct lab_port *port)
{
	memset(&port->faults, 0, sizeof(port->faults));
	lab_port_changed(port);
	lab_release_sends(port);
	release_straggler(port);
	lab_release_packets(port, U32_MAX);
}

void lab_wire_init(struct lab_port *port)
{
	INIT_LIST_HEAD(&port->held);
	INIT_DELAYED_WORK(&port->straggler_work, straggler_expired);
	prandom_seed_state(&port->random, 0);
}
