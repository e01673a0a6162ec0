// SPDX-License-Identifier: GPL-2.0-only
/* The cards: making, cabling, plugging and removing them. */
#include <linux/debugfs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "labhca.h"

/* A locally administered EUI-64. The card's serial number and the port fill the low bytes. */
#define LAB_GUID_BASE 0x02001ab000000000ULL

static bool pair;
module_param(pair, bool, 0444);
MODULE_PARM_DESC(pair, "Create lab0 and lab1, cabled to each other");

DEFINE_SPINLOCK(lab_lock);
DECLARE_RWSEM(lab_cards_lock);
static LIST_HEAD(cards);

/* Options left zero give one InfiniBand port and one completion vector. */
struct lab_hca *lab_alloc(const struct lab_options *options)
{
	u32 ports = options->ports ?: 1, nr_ports = options->is_switch ? 1 : ports;
	struct lab_hca *hca = kvzalloc(struct_size(hca, ports, nr_ports), GFP_KERNEL);

	if (!hca)
		return NULL;
	hca->options = *options;
	hca->options.ports = ports;
	hca->options.vectors = options->vectors ?: 1;
	hca->nr_ports = nr_ports;
	mutex_init(&hca->plug_lock);
	for (u32 i = 0; i < nr_ports; i++) {
		struct lab_port *port = &hca->ports[i];

		port->hca = hca;
		port->num = options->is_switch ? 0 : i + 1;
		port->core_caps = options->nr_types ? options->types[i % options->nr_types] :
						      RDMA_CORE_PORT_IBA_IB;
		port->mad_size = port->core_caps & RDMA_CORE_CAP_OPA_MAD ? OPA_MGMT_MAD_SIZE :
									   IB_MGMT_MAD_SIZE;
		lab_wire_init(port);
	}
	return hca;
}

void lab_free(struct lab_hca *hca)
{
	lab_unplug(hca);
	for (struct lab_port *port = hca->ports; port < lab_ports_end(hca); port++) {
		spin_lock_irq(&lab_lock);
		if (port->peer)
			port->peer->peer = NULL;
		spin_unlock_irq(&lab_lock);
		cancel_delayed_work_sync(&port->straggler_work);
	}
	kvfree(hca);
}

struct lab_hca *lab_find(const char *name)
{
	struct lab_hca *hca;

	lockdep_assert_held(&lab_cards_lock);
	list_for_each_entry(hca, &cards, node)
		if (!strcmp(hca->name, name))
			return hca;
	return NULL;
}

/* Makes the card known by its name, to commands and in debugfs. */
int lab_enlist(struct lab_hca *hca)
{
	lockdep_assert_held_write(&lab_cards_lock);
	if (strpbrk(hca->name, "%/:.") || !strcmp(hca->name, "control"))
		return -EINVAL;
	if (lab_find(hca->name))
		return -EEXIST;
	list_add_tail(&hca->node, &cards);
	lab_debugfs_add(hca);
	return 0;
}

void lab_delist(struct lab_hca *hca)
{
	lockdep_assert_held_write(&lab_cards_lock);
	debugfs_remove(hca->debugfs);
	list_del(&hca->node);
}

/* Every port starts as a subnet manager at LID 1 would have left it. */
static void describe(struct lab_hca *hca, u64 guid)
{
	memcpy(hca->node_desc, hca->name, sizeof(hca->name));
	hca->node_info = (struct ib_node_info){
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 1,
		.node_type = hca->options.is_switch ? RDMA_NODE_IB_SWITCH : RDMA_NODE_IB_CA,
		.num_ports = hca->options.ports,
		.sys_guid = cpu_to_be64(guid),
		.node_guid = cpu_to_be64(guid),
		.partition_cap = cpu_to_be16(LAB_PKEYS),
	};
	for (struct lab_port *port = hca->ports; port < lab_ports_end(hca); port++) {
		struct lab_settings *now = &port->now;

		now->info = (struct ib_port_info){
			.gid_prefix = cpu_to_be64(0xfe80ULL << 48),
			.lid = cpu_to_be16(1),
			.sm_lid = cpu_to_be16(1),
			.local_port_num = port->num,
			.linkspeed_portstate = IB_SPEED_SDR << 4 | IB_PORT_ACTIVE,
			.portphysstate_linkdown = IB_PORT_PHYS_STATE_LINK_UP << 4,
			.link_width_active = IB_WIDTH_4X,
			.linkspeedactive_enabled = IB_SPEED_SDR << 4 | IB_SPEED_SDR,
		};
		now->pkeys[0] = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
		now->gids[0].global.subnet_prefix = now->info.gid_prefix;
		now->gids[0].global.interface_id = cpu_to_be64(guid + port->num);
	}
}

int lab_add(const char *name, const struct lab_options *options)
{
	struct lab_hca *hca = lab_alloc(options);
	static u64 serial;
	int err = -ENAMETOOLONG;

	if (!hca)
		return -ENOMEM;
	if (strscpy(hca->name, name, sizeof(hca->name)) > 0) {
		serial++;
		describe(hca, LAB_GUID_BASE + (serial << 8));
		err = lab_enlist(hca);
	}
	if (err)
		lab_free(hca);
	return err;
}

void lab_remove(struct lab_hca *hca)
{
	lab_delist(hca);
	lab_free(hca);
}

/* Joins the ports in order. Each cable is a subnet, in which @b's end takes LID 2. */
int lab_cable(struct lab_hca *a, struct lab_hca *b)
{
	u32 cables = min(a->nr_ports, b->nr_ports);

	lockdep_assert_held_write(&lab_cards_lock);
	if (a == b || a->link || b->link)
		return -EINVAL;
	if (a->ports->peer || b->ports->peer)
		return -EBUSY;
	for (u32 i = 0; i < cables; i++) {
		spin_lock_irq(&lab_lock);
		a->ports[i].peer = &b->ports[i];
		b->ports[i].peer = &a->ports[i];
		b->ports[i].now.info.lid = cpu_to_be16(2);
		spin_unlock_irq(&lab_lock);
		lab_announce(&b->ports[i]);
	}
	return 0;
}

static void power(struct lab_hca *hca, bool on)
{
	spin_lock_irq(&lab_lock);
	hca->powered = on;
	for (struct lab_port *port = hca->ports; port < lab_ports_end(hca); port++) {
		port->announced = port->now;
		lab_port_changed(port);
		/* ib_mad waits for every send to complete before it lets go of a device. */
		if (!on)
			lab_heal(port);
	}
	spin_unlock_irq(&lab_lock);
}

/*
 * ib_sa looks up port 1 of every device, which on a switch lies past the end of ib_core's port
 * array. So have that array made while the device is still a CA, and set up its entry 0 here.
 */
static int become_switch(struct ib_device *ibdev)
{
	int err = ib_device_set_netdev(ibdev, NULL, 1);
	struct ib_port_data *data = ibdev->port_data;

	if (err)
		return err;
	data->ib_dev = ibdev;
	spin_lock_init(&data->pkey_list_lock);
	INIT_LIST_HEAD(&data->pkey_list);
	spin_lock_init(&data->netdev_lock);
	ibdev->is_switch = true;
	ibdev->node_type = RDMA_NODE_IB_SWITCH;
	return 0;
}

static int register_device(struct lab_hca *hca)
{
	struct lab_device *device = ib_alloc_device(lab_device, ibdev);
	struct ib_device *ibdev;
	int err;

	if (!device)
		return -ENOMEM;
	device->hca = hca;
	ibdev = &device->ibdev;
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->node_guid = hca->node_info.node_guid;
	ibdev->phys_port_cnt = hca->options.ports;
	ibdev->num_comp_vectors = hca->options.vectors;
	memcpy(ibdev->node_desc, hca->node_desc, sizeof(ibdev->node_desc));
	ib_set_device_ops(ibdev, &lab_device_ops);
	ib_set_device_ops(ibdev, &lab_agent_ops);
	ib_set_device_ops(ibdev, &lab_queue_ops);
	ib_set_device_ops(ibdev, &lab_qp_ops);
	ib_set_device_ops(ibdev, &lab_packet_ops);
	if (hca->options.is_irdma)
		ibdev->ops.driver_id = RDMA_DRIVER_IRDMA;

	power(hca, true);
	err = hca->options.is_switch ? become_switch(ibdev) : 0;
	/* With no DMA device, an SGE holds a kernel virtual address. */
	if (!err)
		err = ib_register_device(ibdev, hca->name, NULL);
	if (err) {
		power(hca, false);
		ib_dealloc_device(ibdev);
		return err;
	}
	hca->ibdev = ibdev;
	return 0;
}

int lab_plug(struct lab_hca *hca)
{
	int err;

	mutex_lock(&hca->plug_lock);
	err = hca->ibdev ? -EALREADY : register_device(hca);
	mutex_unlock(&hca->plug_lock);
	return err;
}

/* A surprise removal: the cables go dead before any client hears of it. */
static void unregister_device(struct lab_hca *hca)
{
	int ahs, cqs, pds, qps;

	power(hca, false);
	ib_unregister_device(hca->ibdev);
	ahs = atomic_read(&hca->ahs);
	cqs = atomic_read(&hca->cqs);
	pds = atomic_read(&hca->pds);
	qps = atomic_read(&hca->qps);
	WARN(ahs || cqs || pds || qps, "%s: clients left %d AHs, %d CQs, %d PDs and %d QPs\n",
	     hca->name, ahs, cqs, pds, qps);
	ib_dealloc_device(hca->ibdev);
	hca->ibdev = NULL;
}

int lab_unplug(struct lab_hca *hca)
{
	int err = -EALREADY;

	mutex_lock(&hca->plug_lock);
	if (hca->ibdev) {
		unregister_device(hca);
		err = 0;
	}
	mutex_unlock(&hca->plug_lock);
	return err;
}

static void remove_cards(void)
{
	struct lab_hca *hca, *next;

	down_write(&lab_cards_lock);
	list_for_each_entry_safe(hca, next, &cards, node)
		lab_remove(hca);
	up_write(&lab_cards_lock);
}

static int __init create_pair(void)
{
	char script[] = "lab0 add;lab1 add;lab0 cable lab1;lab0 plug;lab1 plug";
	char *rest = script;
	int err = 0;

	while (rest && !err)
		err = lab_command(strsep(&rest, ";"));
	return err;
}

static int __init lab_init(void)
{
	int err;

	lab_debugfs_init();
	err = pair ? create_pair() : 0;
	if (!err)
		err = misc_register(&lab_misc);
	if (err) {
		remove_cards();
		lab_debugfs_exit();
	}
	return err;
}

static void __exit lab_exit(void)
{
	misc_deregister(&lab_misc);
	remove_cards();
	lab_debugfs_exit();
}

module_init(lab_init);
module_exit(lab_exit);
MODULE_DESCRIPTION("Software InfiniBand HCA for testing MAD stacks");
MODULE_LICENSE("GPL");
