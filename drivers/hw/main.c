// SPDX-License-Identifier: GPL-2.0-only
/*
 * Devices as they come and go, and the choice of their tables.
 *
 * This is an ib_client, and no ibmf watcher, because it calls drivers and so must stop before
 * their devices go. A provider is kept apart from its device's entry, as it may come before it
 * and outlasts the remove and add by which a device changes namespace.
 */
#include <linux/module.h>
#include <linux/pci.h>

#include "hw.h"

static bool read_bar;
module_param(read_bar, bool, 0444);
MODULE_PARM_DESC(read_bar, "Read QLogic chips' counters straight from BAR0 (default: off)");

struct hw_device {
	struct list_head node;
	struct ib_device *device;
};

struct ibmf_hw_provider {
	struct list_head node;
	struct ib_device *device;
	struct hw_choice choice;
};

static DEFINE_MUTEX(devices_lock);	/* both lists, and the adding and removing of ports */
static LIST_HEAD(devices);
static LIST_HEAD(providers);
static struct ib_client client;

static struct ibmf_hw_provider *find_provider(const struct ib_device *device)
{
	struct ibmf_hw_provider *provider;

	lockdep_assert_held(&devices_lock);
	list_for_each_entry(provider, &providers, node)
		if (provider->device == device)
			return provider;
	return NULL;
}

/* The driver's word comes first, then BAR0. The chip is NULL if there is neither. */
static struct hw_choice choose_for_device(struct ib_device *device)
{
	struct ibmf_hw_provider *provider = find_provider(device);
	struct hw_choice choice = {};

	if (provider)
		return provider->choice;
	if (read_bar)
		choice.attr.chip = hw_chip_for_bar(device);
	if (choice.attr.chip)
		choice.pci = to_pci_dev(device->dev.parent);
	return choice;
}

static int add_port(struct ibmf_port *port, const struct hw_choice *preferred)
{
	struct ib_device *device = ibmf_port_device(port);
	u32 num = ibmf_port_num(port);
	const struct hw_choice usual = { .attr.chip = hw_chip_for_port(device, num) };
	int err;

	if (preferred->attr.chip) {
		err = hw_port_add(port, preferred);
		if (!err)
			return 0;
		ibdev_warn(device, "ibmf_hw: port %u: cannot read the %s counters: %pe\n", num,
			   preferred->attr.chip->name, ERR_PTR(err));
	}
	return hw_port_add(port, &usual);
}

static void add_ports(struct ib_device *device)
{
	const struct hw_choice preferred = choose_for_device(device);
	u32 num;

	rdma_for_each_port(device, num) {
		struct ibmf_port *port = ibmf_port_get(device, num);
		int err;

		if (IS_ERR(port))
			continue;
		err = add_port(port, &preferred);
		if (err) {
			ibdev_warn(device, "ibmf_hw: port %u has no hardware counters: %pe\n", num,
				   ERR_PTR(err));
			ibmf_port_put(port);
		}
	}
}

static void choose_again(struct ib_device *device)
{
	struct hw_device *entry;

	lockdep_assert_held(&devices_lock);
	list_for_each_entry(entry, &devices, node) {
		if (entry->device == device) {
			hw_ports_remove(device);
			add_ports(device);
		}
	}
}

struct ibmf_hw_provider *ibmf_hw_register(struct ib_device *device, const struct ibmf_hw_attr *attr)
{
	struct ibmf_hw_provider *provider;
	int err;

	if (!hw_chip_valid(attr->chip))
		return ERR_PTR(-EINVAL);
	provider = kzalloc(sizeof(*provider), GFP_KERNEL);
	if (!provider)
		return ERR_PTR(-ENOMEM);
	provider->device = device;
	provider->choice.attr = *attr;

	mutex_lock(&devices_lock);
	err = find_provider(device) ? -EEXIST : hw_registers_check(device, &provider->choice);
	if (!err) {
		/* Or else a new device at the same address could inherit the provider. */
		get_device(&device->dev);
		list_add(&provider->node, &providers);
		choose_again(device);
	}
	mutex_unlock(&devices_lock);
	if (err) {
		kfree(provider);
		return ERR_PTR(err);
	}
	return provider;
}
EXPORT_SYMBOL_GPL(ibmf_hw_register);

void ibmf_hw_unregister(struct ibmf_hw_provider *provider)
{
	if (IS_ERR_OR_NULL(provider))
		return;
	mutex_lock(&devices_lock);
	list_del(&provider->node);
	choose_again(provider->device);
	mutex_unlock(&devices_lock);
	put_device(&provider->device->dev);
	kfree(provider);
}
EXPORT_SYMBOL_GPL(ibmf_hw_unregister);

static int add_device(struct ib_device *device)
{
	struct hw_device *entry = kzalloc(sizeof(*entry), GFP_KERNEL);

	if (!entry)
		return -ENOMEM;
	entry->device = device;
	ib_set_client_data(device, &client, entry);
	mutex_lock(&devices_lock);
	list_add(&entry->node, &devices);
	add_ports(device);
	mutex_unlock(&devices_lock);
	return 0;
}

static void remove_device(struct ib_device *device, void *data)
{
	struct hw_device *entry = data;

	mutex_lock(&devices_lock);
	list_del(&entry->node);
	hw_ports_remove(device);
	mutex_unlock(&devices_lock);
	kfree(entry);
}

static struct ib_client client = {
	.name = "ibmf_hw",
	.add = add_device,
	.remove = remove_device,
};

static int __init hw_init(void)
{
	int err = hw_sampling_init();

	if (err)
		return err;
	err = ib_register_client(&client);
	if (err)
		hw_sampling_exit();
	return err;
}

static void __exit hw_exit(void)
{
	ib_unregister_client(&client);
	hw_sampling_exit();
}

module_init(hw_init);
module_exit(hw_exit);
MODULE_DESCRIPTION("InfiniPath hardware counters for any InfiniBand or RoCE port");
MODULE_LICENSE("GPL");
