// SPDX-License-Identifier: GPL-2.0-only
/*
 * A QEMU plugin for a guest with one CPU. It counts the instructions of each
 * block of code between the marks of profile.h, and appends them to
 * /out/blocks as lines of "ADDRESS COUNT LOCKED", where the last counts those
 * that would lock the bus on a machine with several CPUs.
 */
#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile.h"
#include "qemu.h"

/* QEMU refuses a version that it does not speak. */
const int qemu_plugin_version = 4;

struct block {
	struct block *next;
	uint64_t address, length, locked, runs;
};

static struct block *blocks;

static void count(unsigned int cpu, void *block)
{
	((struct block *)block)->runs++;
}

static void start(unsigned int cpu, void *unused)
{
	for (struct block *block = blocks; block; block = block->next)
		block->runs = 0;
}

static void stop(unsigned int cpu, void *unused)
{
	FILE *out = fopen("/out/blocks", "a");

	if (!out)
		err(1, "/out/blocks");
	for (struct block *block = blocks; block; block = block->next)
		if (block->runs)
			fprintf(out, "%016lx %lu %lu\n", block->address,
				block->runs * block->length, block->runs * block->locked);
	fclose(out);
}

static void watch_for_mark(struct qemu_plugin_insn *insn)
{
	static const uint8_t nopl[] = { 0x0f, 0x1f, 0x80 };
	uint32_t mark;
	uint8_t code[sizeof(nopl) + sizeof(mark)];

	if (qemu_plugin_insn_data(insn, code, sizeof(code)) != sizeof(code) ||
	    memcmp(code, nopl, sizeof(nopl)))
		return;
	memcpy(&mark, code + sizeof(nopl), sizeof(mark));
	if (mark == PROFILE_START || mark == PROFILE_STOP)
		qemu_plugin_register_vcpu_insn_exec_cb(insn, mark == PROFILE_START ? start : stop,
						       0, NULL);
}

/* On one CPU the kernel turns each lock prefix into a DS prefix, which it has no other use for. */
static bool is_locked(struct qemu_plugin_insn *insn, uint64_t address)
{
	uint8_t code[4] = {}, *opcode = code;

	qemu_plugin_insn_data(insn, code, sizeof(code));
	if (*opcode == 0xf0 || (*opcode == 0x3e && (int64_t)address < 0))
		return true;
	opcode += (*opcode & 0xf0) == 0x40;
	/* An exchange with memory needs no prefix. */
	return (*opcode & 0xfe) == 0x86 && opcode[1] < 0xc0;
}

static void translate(uint64_t id, struct qemu_plugin_tb *tb)
{
	struct block *block = malloc(sizeof(*block));

	if (!block)
		err(1, "profile");
	*block = (struct block){ blocks, qemu_plugin_tb_vaddr(tb), qemu_plugin_tb_n_insns(tb) };
	blocks = block;
	qemu_plugin_register_vcpu_tb_exec_cb(tb, count, 0, block);
	for (size_t i = 0; i < block->length; i++) {
		watch_for_mark(qemu_plugin_tb_get_insn(tb, i));
		block->locked += is_locked(qemu_plugin_tb_get_insn(tb, i), block->address);
	}
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	return 0;
}
