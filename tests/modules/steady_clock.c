// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps a guest on the instruction clock busy while it waits for the host.
 *
 * That clock skips idle time. One page that a busy host is slow to serve over
 * 9p can cost the guest half a second, which is longer than many a timeout in
 * the cases. While the CPU spins, the clock only crawls.
 */
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/virtio.h>

#define PCI_DEVICE_ID_9P 0x1009

static struct virtio_device *shares[4];
static unsigned int share_count;
static struct task_struct *spinner;

static bool host_owes_an_answer(void)
{
	struct virtqueue *queue;

	for (unsigned int i = 0; i < share_count; i++)
		list_for_each_entry(queue, &shares[i]->vqs, list)
			if (READ_ONCE(queue->num_free) < virtqueue_get_vring_size(queue))
				return true;
	return false;
}

static int spin(void *unused)
{
	set_user_nice(current, MAX_NICE);
	while (!kthread_should_stop()) {
		if (host_owes_an_answer())
			cond_resched();
		else
			schedule_timeout_idle(1);
	}
	return 0;
}

/* The shares are the guest's root and its output, so they outlast this module. */
static int note_share(struct device *child, void *unused)
{
	/* On some kernels a PCI function has other children too. */
	if (child->bus && !strcmp(child->bus->name, "virtio") && share_count < ARRAY_SIZE(shares))
		shares[share_count++] = dev_to_virtio(child);
	return 0;
}

static int __init steady_clock_init(void)
{
	struct pci_dev *pci = NULL;

	while ((pci = pci_get_device(PCI_VENDOR_ID_REDHAT_QUMRANET, PCI_DEVICE_ID_9P, pci)))
		device_for_each_child(&pci->dev, NULL, note_share);
	if (!share_count)
		return -ENODEV;
	spinner = kthread_run(spin, NULL, "steady_clock");
	return PTR_ERR_OR_ZERO(spinner);
}

static void __exit steady_clock_exit(void)
{
	kthread_stop(spinner);
}

module_init(steady_clock_init);
module_exit(steady_clock_exit);
MODULE_DESCRIPTION("Keeps the instruction clock from leaping during waits for 9p");
MODULE_LICENSE("GPL");
