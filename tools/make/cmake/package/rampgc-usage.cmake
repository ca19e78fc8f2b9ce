# What a project that links rampgc needs, whether the libraries are installed or built with it.

# -z now: lazy binding would take the loader's lock inside a pause. -z nodelete: thread-key
# destructors and fork handlers stay registered after dlclose.
set(rampgc_link_options -pthread "LINKER:-z,now,-z,nodelete")

function(rampgc_set_usage target headers libraries link_options)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "STATIC_LIBRARY")
        list(APPEND link_options ${rampgc_link_options})
    endif()
    set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${headers}"
        INTERFACE_LINK_LIBRARIES "${libraries}" INTERFACE_LINK_OPTIONS "${link_options}")
endfunction()

# Those of JAVA_HOME, else of the javac on the path, else none. The NDK's compiler has its own.
function(rampgc_find_jni_headers result)
    set(${result} "" PARENT_SCOPE)
    if(RAMPGC_FOR_ANDROID)
        return()
    endif()
    find_program(RAMPGC_JAVAC javac HINTS "${JAVA_HOME}/bin" "$ENV{JAVA_HOME}/bin")
    get_filename_component(javac "${RAMPGC_JAVAC}" REALPATH)
    get_filename_component(folder "${javac}/../../include" ABSOLUTE)
    if(RAMPGC_JAVAC AND EXISTS "${folder}/jni.h")
        set(${result} "${folder}" "${folder}/linux" PARENT_SCOPE)
    endif()
endfunction()
