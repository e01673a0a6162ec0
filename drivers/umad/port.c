// SPDX-License-Identifier: GPL-2.0-only
/* A port's two device nodes, and the class and the device numbers that they come from. */
#include <linux/idr.h>
#include <linux/module.h>

#include "ibmf_devnode.h"
#include "umad.h"

#define CLASS_NAME	"infiniband_mad"
#define MAX_PORTS	8192

/* Numbers for the umad nodes of so many ports, followed by as many for their issm nodes. */
struct number_range {
	dev_t first;
	unsigned int ports;
};

/* As assigned in the kernel's devices.txt. Further ports use a major that is free. */
static const struct number_range assigned = { MKDEV(231, 0), 64 };
static struct number_range spare;

static DEFINE_IDA(indices);

static dev_t node_number(unsigned int index, bool issm)
{
	const struct number_range *range = &assigned;

	if (index >= assigned.ports) {
		index -= assigned.ports;
		range = &spare;
	}
	return range->first + (issm ? range->ports : 0) + index;
}

static ssize_t ibdev_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct umad_port *port = dev_get_drvdata(dev);

	return sysfs_emit(buf, "%s\n", dev_name(&port->device->dev));
}
static DEVICE_ATTR_RO(ibdev);

static ssize_t port_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct umad_port *port = dev_get_drvdata(dev);

	return sysfs_emit(buf, "%u\n", port->num);
}
static DEVICE_ATTR_RO(port);

static struct attribute *node_attrs[] = { &dev_attr_ibdev.attr, &dev_attr_port.attr, NULL };
ATTRIBUTE_GROUPS(node);

static CLASS_ATTR_STRING(abi_version, 0444, __stringify(IB_USER_MAD_ABI_VERSION));

static struct attribute *mad_class_attrs[] = { &class_attr_abi_version.attr.attr, NULL };
ATTRIBUTE_GROUPS(mad_class);

static char *node_path(IBMF_DEVNODE_DEVICE *dev, umode_t *mode)
{
	return kasprintf(GFP_KERNEL, "infiniband/%s", dev_name(dev));
}

static struct class mad_class = {
	.name = CLASS_NAME,
	.class_groups = mad_class_groups,
	.dev_groups = node_groups,
	.devnode = node_path,
};

static void release_umad(struct device *dev)
{
	struct umad_port *port = dev_get_drvdata(dev);

	ibmf_port_put(port->ibmf);
	mutex_destroy(&port->lock);
	kfree(port);
}

static void release_issm(struct device *dev)
{
	struct umad_port *port = dev_get_drvdata(dev);

	put_device(&port->umad.dev);
}

static void init_node(struct umad_port *port, struct umad_node *node,
		      const struct file_operations *fops, void (*release)(struct device *dev))
{
	device_initialize(&node->dev);
	node->dev.class = &mad_class;
	node->dev.parent = port->device->dev.parent;
	node->dev.release = release;
	dev_set_drvdata(&node->dev, port);
	cdev_init(&node->cdev, fops);
	node->cdev.owner = THIS_MODULE;
}

static int publish_node(struct umad_port *port, struct umad_node *node)
{
	bool issm = node == &port->issm;

	node->dev.devt = node_number(port->index, issm);
	return dev_set_name(&node->dev, "%s%u", issm ? "issm" : "umad", port->index) ?:
	       cdev_device_add(&node->cdev, &node->dev);
}

/* The LID tells the channel counters which MADs stay at home. ib_core does not cache it for us. */
static void read_lid(struct umad_port *port)
{
	struct ib_port_attr attr;

	if (port->roce)
		return;
	mutex_lock(&port->lock);
	if (!ib_query_port(port->device, port->num, &attr)) {
		WRITE_ONCE(port->lid, attr.lid);
		WRITE_ONCE(port->lmc, attr.lmc);
	}
	mutex_unlock(&port->lock);
}

static void handle_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct umad_port *port = container_of(handler, struct umad_port, events);

	if ((event->event == IB_EVENT_LID_CHANGE || event->event == IB_EVENT_PORT_ACTIVE ||
	     event->event == IB_EVENT_CLIENT_REREGISTER) && event->element.port_num == port->num)
		read_lid(port);
}

static struct umad_port *alloc_port(struct ib_device *device, u32 num)
{
	struct umad_port *port = kzalloc(sizeof(*port), GFP_KERNEL);

	if (!port)
		return NULL;
	port->device = device;
	port->num = num;
	port->has_issm = rdma_cap_ib_smi(device, num);
	port->roce = rdma_protocol_roce(device, num);
	port->opa = rdma_cap_opa_mad(device, num);
	mutex_init(&port->lock);
	INIT_LIST_HEAD(&port->files);
	init_waitqueue_head(&port->issm_wait);
	INIT_IB_EVENT_HANDLER(&port->events, device, handle_event);

	init_node(port, &port->umad, &umad_fops, release_umad);
	init_node(port, &port->issm, &umad_issm_fops, release_issm);
	get_device(&port->umad.dev);
	return port;
}

static void put_port(struct umad_port *port)
{
	put_device(&port->issm.dev);
	put_device(&port->umad.dev);
}

/* Even a port whose nodes could not be published may have users: cdev_add() lets them in. */
static void stop_port(struct umad_port *port)
{
	mutex_lock(&port->lock);
	port->gone = true;
	umad_kill_files(port);
	umad_vacate_issm(port);
	mutex_unlock(&port->lock);

	umad_gauge_add(UMAD_PORTS, -1);
	ib_unregister_event_handler(&port->events);
	umad_down_channel_remove(port);
}

struct umad_port *umad_port_add(struct ib_device *device, u32 num)
{
	struct umad_port *port = alloc_port(device, num);
	int ret;

	if (!port)
		return ERR_PTR(-ENOMEM);
	port->ibmf = ibmf_port_get(device, num);
	if (IS_ERR(port->ibmf)) {
		ret = PTR_ERR(port->ibmf);
		goto put_port;
	}
	ret = ida_alloc_max(&indices, MAX_PORTS - 1, GFP_KERNEL);
	if (ret < 0)
		goto put_port;
	port->index = ret;
	ret = umad_down_channel_add(port);
	if (ret)
		goto free_index;
	ib_register_event_handler(&port->events);
	read_lid(port);
	umad_gauge_add(UMAD_PORTS, 1);

	ret = publish_node(port, &port->umad);
	if (ret)
		goto stop_port;
	ret = port->has_issm ? publish_node(port, &port->issm) : 0;
	if (ret)
		goto delete_umad;
	return port;

delete_umad:
	cdev_device_del(&port->umad.cdev, &port->umad.dev);
stop_port:
	stop_port(port);
free_index:
	ida_free(&indices, port->index);
put_port:
	put_port(port);
	return ERR_PTR(ret);
}

void umad_port_remove(struct umad_port *port)
{
	if (port->has_issm)
		cdev_device_del(&port->issm.cdev, &port->issm.dev);
	cdev_device_del(&port->umad.cdev, &port->umad.dev);
	stop_port(port);
	ida_free(&indices, port->index);
	put_port(port);
}

int __init umad_ports_init(void)
{
	int ret;

	/* This comes first since it fails quietly. A second class of one name is a warning. */
	ret = register_chrdev_region(assigned.first, 2 * assigned.ports, CLASS_NAME);
	if (ret == -EBUSY)
		pr_err("ib_umad already provides the umad devices: unload it first\n");
	if (ret)
		return ret;

	spare.ports = MAX_PORTS - assigned.ports;
	ret = alloc_chrdev_region(&spare.first, 0, 2 * spare.ports, CLASS_NAME);
	if (ret)
		goto free_assigned;
	ret = class_register(&mad_class);
	if (ret)
		goto free_spare;
	return 0;

free_spare:
	unregister_chrdev_region(spare.first, 2 * spare.ports);
free_assigned:
	unregister_chrdev_region(assigned.first, 2 * assigned.ports);
	return ret;
}

void umad_ports_exit(void)
{
	class_unregister(&mad_class);
	unregister_chrdev_region(spare.first, 2 * spare.ports);
	unregister_chrdev_region(assigned.first, 2 * assigned.ports);
}
