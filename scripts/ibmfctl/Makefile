# SPDX-License-Identifier: GPL-2.0-only
#
# Builds $(O)/ibmfctl from every C file here. It needs these libraries, and no kernel headers.

O ?= .
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

libraries := json-c libibumad libmnl ncursesw
version := $(file < ../packaging/version)
objects := $(patsubst %.c,$(O)/%.o,$(sort $(wildcard *.c)))
# Without __SANE_USERSPACE_TYPES__, __u64 is a long on ppc64, and does not match %llu.
flags := -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes -D_GNU_SOURCE \
	 -D__SANE_USERSPACE_TYPES__ -DIBMF_VERSION='"$(version)"' -I../../include/uapi \
	 $(shell $(PKG_CONFIG) --silence-errors --cflags $(libraries))

$(O)/ibmfctl: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(libraries)) -lm

$(O)/%.o: %.c Makefile ../packaging/version | prepare
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

.PHONY: objects prepare
objects: $(objects)

prepare:
	@$(PKG_CONFIG) --exists $(libraries) || { \
		echo 'ibmfctl needs pkg-config, json-c, libibumad, libmnl and ncurses. Install them:'; \
		echo '  apt install pkgconf libjson-c-dev libibumad-dev libmnl-dev libncurses-dev'; \
		echo '  dnf install pkgconf json-c-devel rdma-core-devel libmnl-devel ncurses-devel'; false; } >&2
	@mkdir -p $(O)

-include $(objects:.o=.d)
