# SPDX-License-Identifier: GPL-2.0-only
#
# The programs on a guest's PATH, built in the sandbox. A source file names its libraries, its other
# flags and any more sources, kept in a directory of tests/tools, in lines such as:
#
#	// build: -libumad -m32 -static

CC := gcc
BIN := /src/.build/bin
CC32 ?= $(CC) -m32
CFLAGS := -O2 -g -Wall -Wextra -Wno-unused-parameter -Werror -D_GNU_SOURCE -I/src/include/uapi

vpath %.c tests/tools tests/labhca tests/bench
own = $(shell sed -n 's|^// build:||p' $<)
programs = $(patsubst %.c,$(BIN)/%,$(notdir $(wildcard $1)))

.PHONY: demo test ibmfctl
demo: $(call programs,tests/labhca/bridge.c) $(if $(wildcard scripts/ibmfctl/Makefile),ibmfctl)
test: demo $(call programs,tests/tools/*.c tests/bench/umadbench.c)

$(BIN)/%: %.c scripts/rig/programs.mk $(wildcard tests/tools/*/*.[ch]) | $(BIN)
	$(if $(filter -m32,$(own)),$(CC32),$(CC) $(CPPFLAGS) $(LDFLAGS)) $(CFLAGS) \
		-MMD -MP -MF $(BIN)/.$*.d -o $@ $< $(filter-out -m32,$(own))

$(BIN)/madpeer $(BIN)/udpeer: $(wildcard tests/tools/peer/*)

ibmfctl: | $(BIN)
	$(MAKE) -C scripts/ibmfctl O=/src/.build/ibmfctl
	ln -sf ../ibmfctl/ibmfctl $(BIN)/ibmfctl

$(BIN):
	mkdir -p $@

-include $(wildcard $(BIN)/.*.d)
