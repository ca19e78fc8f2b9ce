# librampgc-jni, built where there is a JDK for the target, or the NDK's jni.h.
# `make JDK=` leaves it out.

JDK ?= $(firstword $(patsubst %/bin/javac,%,$(realpath \
	$(if $(JAVA_HOME),$(JAVA_HOME)/bin/javac) $(shell command -v javac))))
JNI_IS_UNWANTED := $(if $(JDK),,$(filter command environment,$(origin JDK)))
JDK := $(if $(SYSROOT),,$(JDK))
HAVE_JDK := $(if $(ANDROID),,$(if $(JDK),$(wildcard $(JDK)/include/jni.h)))
HAVE_JNI := $(if $(ANDROID),$(if $(JNI_IS_UNWANTED),,$(call compiler_finds,jni.h)),$(HAVE_JDK))

JNI_FLAGS := $(if $(ANDROID),,-isystem $(JDK)/include -isystem $(JDK)/include/linux)
JVM_LIBS := -L$(JDK)/lib/server -Wl,-rpath,$(JDK)/lib/server -ljvm
JAVAC := $(JDK)/bin/javac -J-XX:TieredStopAtLevel=1 --release 11 -Xlint:all,-options -Werror

JNI_SOURCES := $(wildcard bridge/jni/*.c)
JNI_OBJECTS := $(call objects,$(JNI_SOURCES))
JNI_LIBRARIES := $(call library_files,rampgc-jni)

$(JNI_OBJECTS): FOLDER_FLAGS += -fPIC -fvisibility=hidden $(JNI_FLAGS)
$(addprefix tidy/,$(JNI_SOURCES)): TIDY_FLAGS += $(JNI_FLAGS)

# It takes the span calls from whichever of librampgc and librampgc-bridge the program links.
$(JNI_LIBRARIES): $(JNI_OBJECTS)

ifneq ($(HAVE_JNI),)
libraries: $(JNI_LIBRARIES)
ALL += $(JNI_LIBRARIES)
endif
