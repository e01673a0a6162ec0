# SPDX-License-Identifier: GPL-2.0-only
#
# For the Kbuild file of a module that links against ibmf:
#
#	include /usr/src/ibmf/client.mk

ibmf-dir := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
# Left by "make install", or by DKMS.
ibmf-symvers := $(firstword $(wildcard $(ibmf-dir)/$(KERNELRELEASE)/Module.symvers \
		/var/lib/dkms/ibmf/kernel-$(KERNELRELEASE)-*/module/Module.symvers))

ifeq ($(ibmf-symvers),)
$(if $(KERNELRELEASE),$(warning ibmf is not installed for $(KERNELRELEASE)))
endif

subdir-ccflags-y += -I$(ibmf-dir)/include
override KBUILD_EXTRA_SYMBOLS += $(ibmf-symvers)
include $(ibmf-dir)/ofed.mk
