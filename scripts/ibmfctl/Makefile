# SPDX-License-Identifier: GPL-2.0-only
#
# Builds $(O)/ibmfctl from every C file here. It needs json-c, ncursesw and libmnl, but no kernel.

O ?= .
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

libraries := json-c ncursesw libmnl
version := $(file < ../packaging/version)
objects := $(patsubst %.c,$(O)/%.o,$(sort $(wildcard *.c)))
flags := -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes -D_GNU_SOURCE \
	 -DIBMF_VERSION='"$(version)"' -I../../include/uapi \
	 $(shell $(PKG_CONFIG) --silence-errors --cflags $(libraries))

$(O)/ibmfctl: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(libraries)) -lm

$(O)/%.o: %.c Makefile ../packaging/version | prepare
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

.PHONY: prepare
prepare:
	@$(PKG_CONFIG) --exists $(libraries) || { \
		echo 'ibmfctl needs pkg-config, json-c, ncurses and libmnl. Install one of these sets:'; \
		echo '  apt install pkgconf libjson-c-dev libncurses-dev libmnl-dev'; \
		echo '  dnf install pkgconf json-c-devel ncurses-devel libmnl-devel'; false; } >&2
	@mkdir -p $(O)

-include $(objects:.o=.d)
