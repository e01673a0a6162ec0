// SPDX-License-Identifier: GPL-2.0-only
/*
 * Attaches the probes of packets.c. The tracepoints are not exported, so they are
 * found by name, among the kernel's own and those of each module. The notifier
 * that lists the modules also tells the tap of ib_umad and the connection manager.
 */
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "tap.h"

/* The notifier's calls come one at a time, and only they change these. */
static struct hook {
	const char *name;
	void *probe;
	struct tracepoint *attached;
	int error;
} hooks[] = {
	{ "ib_mad_create_agent", tap_probe_created },
	{ "ib_mad_unregister_agent", tap_probe_unregistering },
	{ "ib_mad_ib_send_mad", tap_probe_posting },
	{ "ib_mad_send_done_resend", tap_probe_posting },
	{ "ib_mad_send_done_handler", tap_probe_completed },
	{ "ib_mad_recv_done_handler", tap_probe_received },
	{ "ib_mad_recv_done_agent", tap_probe_taken },
};

static void attach(struct tracepoint *tracepoint, void *unused)
{
	for (struct hook *hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++) {
		if (hook->attached || strcmp(tracepoint->name, hook->name))
			continue;
		hook->error = tracepoint_probe_register(tracepoint, hook->probe, NULL);
		if (!hook->error)
			hook->attached = tracepoint;
	}
}

static void detach(struct tracepoint *tracepoint, void *unused)
{
	for (struct hook *hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++) {
		if (hook->attached != tracepoint)
			continue;
		tracepoint_probe_unregister(tracepoint, hook->probe, NULL);
		hook->attached = NULL;
	}
}

/* Registering and unregistering the notifier call this for each module that is there. */
static int module_changed(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = ((struct tp_module *)data)->mod;
	bool coming = state == MODULE_STATE_COMING;

	tap_owners_note_module(module, coming);
	if (coming)
		tap_handlers_add_module(module);
	for (unsigned int i = 0; i < module->num_tracepoints; i++)
		(coming ? attach : detach)(tracepoint_ptr_deref(&module->tracepoints_ptrs[i]),
					   NULL);
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = module_changed };

void tap_hooks_detach(void)
{
	unregister_tracepoint_module_notifier(&notifier);
	for_each_kernel_tracepoint(detach, NULL);
	tracepoint_synchronize_unregister();
}

int tap_hooks_attach(void)
{
	int err;

	for_each_kernel_tracepoint(attach, NULL);
	err = register_tracepoint_module_notifier(&notifier);
	for (struct hook *hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++) {
		if (err || hook->attached)
			continue;
		if (!hook->error)
			pr_err("ibmf_tap: ib_core lacks the tracepoint %s, so ibmf counts only its own clients\n",
			       hook->name);
		err = hook->error ?: -ENODEV;
	}
	if (err)
		tap_hooks_detach();
	return err;
}
