# SPDX-License-Identifier: GPL-2.0-only
#
# DOCA-OFED replaces ib_core, so a module must use its headers and its symbol versions instead of
# the kernel's. OFA_DIR names its tree for this kernel; OFA_DIR=none means the kernel's own.

ofa-roots := /usr/src/ofa_kernel-dkms /usr/src/ofa_kernel
ofa-trees = $(patsubst %/Module.symvers,%,$(wildcard $(addsuffix /$1/Module.symvers,$(ofa-roots))))
# "default" is often left over from an older kernel.
ofa-default-for = $(foreach tree,$(call ofa-trees,default), \
	$(shell grep -qsxF 'KVERSION=$1' $(tree)/configure.mk.kernel && echo $(tree)))
ofa-tree-for = $(if $1,$(firstword $(call ofa-trees,$(shell uname -m)/$1) $(call ofa-trees,$1) \
				   $(call ofa-default-for,$1)))
# RHEL links an older kernel's OFED into weak-updates, and the tree keeps the older kernel's name.
ofa-built-for = $(firstword $(shell PATH=$$PATH:/usr/sbin:/sbin \
	modinfo -k '$(KERNELRELEASE)' -F vermagic ib_core 2> /dev/null))

ifeq ($(OFA_DIR),)
ofa-dir :=
ifneq ($(and $(KERNELRELEASE),$(wildcard $(ofa-roots))),)
ofa-dir := $(or $(call ofa-tree-for,$(KERNELRELEASE)),$(call ofa-tree-for,$(ofa-built-for)))
ifeq ($(ofa-dir),)
ifneq ($(call ofa-trees,default),)
$(warning OFED is not built for $(KERNELRELEASE): using that kernel's own ib_core)
endif
endif
endif
else ifneq ($(OFA_DIR),none)
ofa-dir := $(OFA_DIR)
ifneq ($(words $(wildcard $(ofa-dir)/Module.symvers $(ofa-dir)/include/rdma/ib_mad.h)),2)
$(error OFA_DIR=$(OFA_DIR) must be the full path of a tree with Module.symvers and include/rdma)
endif
endif

ifneq ($(ofa-dir),)
# The only flags that come before the kernel's own include path.
export NOSTDINC_FLAGS += -I$(ofa-dir)/include -I$(ofa-dir)/include/uapi
subdir-ccflags-y += $(addprefix -include ,$(wildcard $(ofa-dir)/include/linux/compat-2.6.h))

# modpost lets a symbol be replaced only from another path, and since Linux 6.13 OFED's list has
# the same relative paths as the kernel's. So it gets a copy with other ones.
filechk_ofa_symvers = sed 's|\t|\tofed/|2' $(ofa-dir)/Module.symvers
$(obj)/ofed.symvers: FORCE
	$(call filechk,ofa_symvers)
always-y += ofed.symvers
# RHEL 8's kbuild knows no always-y.
__build: $(obj)/ofed.symvers
override KBUILD_EXTRA_SYMBOLS += $(obj)/ofed.symvers
endif
