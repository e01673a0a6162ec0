// SPDX-License-Identifier: GPL-2.0-only
/* /dev/ibmf_pm. A device whose name begins with "roce" is not InfiniBand, and "vf" needs a GRH. */
#include <errno.h>
#include <string.h>

#include <infiniband/umad_sa.h>

#include "fake.h"

static struct ibmf_pm_ioc_bind binding;
static uint64_t keys[UINT16_MAX + 1];

static int time_out(void)
{
	pass_time(binding.timeout_ms * binding.tries / 1000.0);
	return -ETIMEDOUT;
}

static void read_counters(const struct node *node, int number, struct ibmf_pm_counters *counters)
{
	counters->present = IBMF_PM_ERRORS | IBMF_PM_TRAFFIC;
	if (node->plain)
		counters->present &= ~IBMF_PM_BIT(IBMF_PM_XMIT_WAIT_TICKS);
	if (number <= MAX_PORTS) {
		counters->value[IBMF_PM_SYMBOL_ERRORS] = node->port[number].symbol;
		counters->value[IBMF_PM_LINK_DOWNS] = node->port[number].downed;
		counters->value[IBMF_PM_XMIT_WAIT_TICKS] = node->port[number].wait;
	}
	for (int i = 0; node->fill && i <= IBMF_PM_MULTICAST_RCV_PACKETS; i++)
		counters->value[i] = node->fill == 2 ? UINT64_MAX : 100U + i;
	if (node->fill == 2)
		counters->saturated = counters->present;
	if (node->data)
		counters->value[IBMF_PM_XMIT_DWORDS] = node->data;
}

static int visit(struct ibmf_pm_target *target, unsigned long request, uint64_t select)
{
	const struct node *node = fake_node(target->lid);

	note_call("%s %u:%u 0x%llx", request == IBMF_PM_IOC_GET ? "get" : "clear", target->lid,
		  target->port, (unsigned long long)select);
	if (!target->lid)
		return -EINVAL;
	if (!node || node->mute ||
	    (node->key && (uint64_t)node->key != (keys[node->lid] ?: binding.pm_key)))
		return -ETIMEDOUT;
	if (target->port > node->ports && target->port != IBMF_PM_ALL_PORTS)
		return -ENXIO;
	if (node->status == EREMOTEIO)
		target->mad_status = 0x100;
	if (node->status)
		return -node->status;
	if (request == IBMF_PM_IOC_GET)
		read_counters(node, target->port, &target->counters);
	else
		target->counters.present = select;
	return 0;
}

static int visit_all(struct ibmf_pm_ioc_list *list, unsigned long request)
{
	struct ibmf_pm_target *targets = (void *)(uintptr_t)list->targets;
	bool is_late = false;

	for (size_t i = 0; i < list->count; i++) {
		targets[i].status = visit(&targets[i], request, list->select);
		is_late |= targets[i].status == -ETIMEDOUT;
	}
	if (is_late)
		time_out();
	return 0;
}

static uint8_t *add_record(struct ibmf_pm_ioc_table *table, const struct node *node, int size)
{
	uint8_t *record = (uint8_t *)(uintptr_t)table->records + table->count++ * size;

	table->record_size = size;
	memset(record, 0, size);
	put_number(record, 2, node->lid);
	return record;
}

static void add_records(struct ibmf_pm_ioc_table *table, const struct node *node)
{
	uint8_t *record;

	if (table->attr_id == UMAD_SA_ATTR_NODE_REC) {
		record = add_record(table, node, 112);
		put_node_info(record + 4, node, node->ports == 1);
		memcpy(record + 44, node->name, strnlen(node->name, 64));
		return;
	}
	for (int number = node->ports == 1; number <= node->ports; number++) {
		const struct port *port = &node->port[number];

		if (table->attr_id == UMAD_SA_ATTR_PORT_INFO_REC) {
			record = add_record(table, node, 72);
			record[2] = number;
			put_port_info(record + 4, node, number);
		} else if (port->to) {
			record = add_record(table, node, 8);
			put_number(record + 2, 4, number << 24 | port->at << 16 | port->to);
		}
	}
}

static int read_table(struct ibmf_pm_ioc_table *table)
{
	const struct node *sa = fake_nodes();

	if (sa->hidden || (sa->key && (uint64_t)sa->key != binding.sa_key))
		return time_out();
	for (const struct node *node = sa; node->lid; node++)
		if (!node->hidden)
			add_records(table, node);
	return 0;
}

int fake_pm_ioctl(unsigned long request, void *arg)
{
	const struct ibmf_pm_ioc_key *key = arg;

	switch (request) {
	case IBMF_PM_IOC_BIND:
		binding = *(struct ibmf_pm_ioc_bind *)arg;
		note_call("bind %s-%u flags=%u tries=%u window=%u,%u", binding.device, binding.port,
			  (unsigned int)binding.flags, binding.tries, binding.window,
			  binding.node_window);
		if (!strncmp(binding.device, "vf", strlen("vf")))
			return -EOPNOTSUPP;
		return strncmp(binding.device, "roce", strlen("roce")) ? 0 : -EPROTONOSUPPORT;
	case IBMF_PM_IOC_KEY:
		keys[key->lid] = key->key;
		return 0;
	case IBMF_PM_IOC_TABLE:
		return read_table(arg);
	case IBMF_PM_IOC_PROGRESS:
		return 0;
	default:
		return visit_all(arg, request);
	}
}
