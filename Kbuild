# SPDX-License-Identifier: GPL-2.0-only

subdir-ccflags-y += -I$(src)/include -I$(src)/drivers/compat -I$(obj)/drivers/compat
include $(src)/drivers/compat/ofed.mk

# Before Linux 5.18, kbuild asks for C89. Only kernels as old as that lack helpers that we use.
ifneq ($(filter -std=gnu89,$(KBUILD_CFLAGS)),)
subdir-ccflags-y += -include $(src)/drivers/compat/ibmf_backports.h
subdir-ccflags-y += -std=gnu11 -Wno-declaration-after-statement
endif

# Each directory of drivers/ that has a Kbuild file is a module. The test rig adds its own.
ibmf-kbuilds := $(wildcard $(patsubst %,$(src)/%/Kbuild,drivers/* $(IBMF_TEST_DIRS)))
ibmf-dirs := $(sort $(patsubst $(src)/%/Kbuild,%,$(ibmf-kbuilds)))
obj-m += $(addsuffix /,$(ibmf-dirs))

# Compile probes: if drivers/compat/probes/some_name.c compiles against this kernel without a
# warning, ibmf_probes.h defines IBMF_HAVE_SOME_NAME. If not, some_name.log says why.
ibmf-probes := $(patsubst $(src)/%.c,%.probe,$(sort $(wildcard $(src)/drivers/compat/probes/*.c)))
ibmf-header := drivers/compat/ibmf_probes.h
targets += $(ibmf-probes) $(ibmf-header)
clean-files += $(ibmf-probes:.probe=.log)

# The release is in the command so that building for another kernel probes again.
quiet_cmd_ibmf_probe = PROBE   $@
      cmd_ibmf_probe = : $(KERNELRELEASE); mkdir -p $(@D); \
	if $(CC) $(c_flags) -Werror -Wno-missing-prototypes -Wno-missing-declarations -Wno-unused \
		-DIBMF_PROBING -fsyntax-only $< 2> $(@:.probe=.log); \
	then echo "$(pound)define IBMF_HAVE_$$(echo $(*F) | tr a-z A-Z) 1"; fi > $@

$(obj)/%.probe: $(src)/%.c FORCE
	$(call if_changed,ibmf_probe)

filechk_ibmf_probes = cat /dev/null $(filter %.probe,$^)

$(obj)/$(ibmf-header): $(addprefix $(obj)/,$(ibmf-probes)) FORCE
	$(call filechk,ibmf_probes)

# Probe before descending, unless this file is being read in order to clean.
ifneq ($(filter %/Makefile.build,$(MAKEFILE_LIST)),)
$(addprefix $(obj)/,$(ibmf-dirs)): $(obj)/$(ibmf-header)
endif
