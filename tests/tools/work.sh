# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Counting a shell's instructions, in a scenario with clock=icount.

# Sets WORK to the instructions that this shell has run, which is what the clock counts.
# shellcheck disable=SC2034
count_work() {
	# The figure is brought up to date when the task sleeps.
	nap 0.01
	read -r WORK _ < "/proc/$BASHPID/schedstat"
}
