// SPDX-License-Identifier: GPL-2.0-only
/* The device, the commands, and a kernel client's view of the record. */
#include <linux/module.h>

#include "labchip.h"

static char *device_name = "lab0";
module_param_named(device, device_name, charp, 0444);
MODULE_PARM_DESC(device, "The device to act on (default: lab0)");

static DEFINE_MUTEX(lock);
static struct ib_device *device;	/* NULL while there is none of that name */
static struct dentry *dir;

static int run(const char *line)
{
	char word[32], text[400];
	u64 a, b, c;

	if (sscanf(line, "poke %llx %llx", &a, &b) == 2)
		return chip_poke(a, b);
	if (sscanf(line, "pma %llx %399s", &a, text) == 2)
		return chip_set_pma(a, text);
	if (sscanf(line, "stat %31s %399s %llu", word, text, &a) == 3)
		return chip_set_stat(!strcmp(word, "port"), text, a);
	if (sysfs_streq(line, "release")) {
		chip_release();
		return 0;
	}
	if (!device)
		return -ENODEV;
	if (sscanf(line, "window %31s %llx", word, &a) == 2)
		return chip_window(device, word, a);
	if (sscanf(line, "driver %31s", word) == 1)
		return chip_disguise_driver(device, word);
	if (sscanf(line, "pci %llx:%llx %llx", &a, &b, &c) == 3)
		return chip_disguise_pci(device, a, b, c);
	return -ENOTTY;
}

static ssize_t control_write(struct file *file, const char __user *from, size_t len, loff_t *pos)
{
	char *line = memdup_user_nul(from, len);
	int err;

	if (IS_ERR(line))
		return PTR_ERR(line);
	mutex_lock(&lock);
	err = run(line);
	mutex_unlock(&lock);
	kfree(line);
	return err ?: len;
}

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.write = control_write,
};

/* Port 1's chip, and then a line for each field that it has. */
static int record_show(struct seq_file *file, void *unused)
{
	struct ibmf_port *port = ibmf_port_get_by_name(device_name, 1);
	struct ibmf_hw_record record;
	int err;

	if (IS_ERR(port))
		return PTR_ERR(port);
	err = ibmf_hw_read(port, &record);
	ibmf_port_put(port);
	if (err)
		return err;
	seq_printf(file, "%s\n", record.chip);
	for (int field = 0; ibmf_hw_field_name(field); field++)
		if (record.present & BIT_ULL(field))
			seq_printf(file, "%s %llu%s\n", ibmf_hw_field_name(field),
				   record.values[field],
				   record.saturated & BIT_ULL(field) ? " saturated" : "");
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(record);

static int add_device(struct ib_device *added)
{
	if (strcmp(dev_name(&added->dev), device_name))
		return -EOPNOTSUPP;
	mutex_lock(&lock);
	device = added;
	mutex_unlock(&lock);
	return 0;
}

static void remove_device(struct ib_device *removed, void *data)
{
	mutex_lock(&lock);
	chip_undisguise(removed);
	device = NULL;
	mutex_unlock(&lock);
}

static struct ib_client client = {
	.name = "labchip",
	.add = add_device,
	.remove = remove_device,
};

static int __init chip_init(void)
{
	int err;

	dir = debugfs_create_dir("labchip", NULL);
	err = chip_image_init(dir);
	if (err)
		goto remove_dir;
	err = ib_register_client(&client);
	if (err)
		goto free_image;
	chip_firmware_init(dir);
	debugfs_create_file("control", 0200, dir, NULL, &control_fops);
	debugfs_create_file("record", 0444, dir, NULL, &record_fops);
	return 0;

free_image:
	chip_image_exit();
remove_dir:
	debugfs_remove(dir);
	return err;
}

static void __exit chip_exit(void)
{
	chip_firmware_resume();
	debugfs_remove(dir);
	chip_release();
	ib_unregister_client(&client);
	chip_image_exit();
}

module_init(chip_init);
module_exit(chip_exit);
MODULE_DESCRIPTION("Hardware counters for the software InfiniBand HCA");
MODULE_LICENSE("GPL");
