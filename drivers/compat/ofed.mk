# SPDX-License-Identifier: GPL-2.0-only
#
# DOCA-OFED replaces ib_core, so a module must use its headers and its symbol versions instead of
# the kernel's. OFA_DIR names its tree for this kernel; OFA_DIR=none means the kernel's own.

ofa-roots := /usr/src/ofa_kernel-dkms /usr/src/ofa_kernel
ofa-trees = $(patsubst %/Module.symvers,%,$(wildcard $(addsuffix /$1/Module.symvers,$(ofa-roots))))
# "default" is often left over from an older kernel.
ofa-is-current = $(shell grep -qsxF 'KVERSION=$(KERNELRELEASE)' $1/configure.mk.kernel && echo $1)

ifeq ($(OFA_DIR),)
ofa-dir := $(firstword $(call ofa-trees,$(shell uname -m)/$(KERNELRELEASE)) \
		       $(call ofa-trees,$(KERNELRELEASE)) \
		       $(foreach tree,$(call ofa-trees,default),$(call ofa-is-current,$(tree))))
ifeq ($(ofa-dir),)
ifneq ($(and $(KERNELRELEASE),$(call ofa-trees,default)),)
$(warning OFED is not built for $(KERNELRELEASE): using that kernel's own ib_core)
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
override KBUILD_EXTRA_SYMBOLS += $(obj)/ofed.symvers
endif
