# The libraries from their sources, for add_subdirectory. Only what the project links is built.
# The targets are those of the installed package: see docs/installing.md.
cmake_minimum_required(VERSION 3.20)

get_filename_component(top "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
file(READ "${top}/tools/make/libraries.mk" makefile)
string(REGEX MATCH "\nVERSION := ([0-9.]+)\nSOVERSION := ([0-9]+)" versions "${makefile}")
set(soversion ${CMAKE_MATCH_2})
project(rampgc VERSION ${CMAKE_MATCH_1} LANGUAGES C)

option(RAMPGC_URING "Give memory back through io_uring, which needs liburing" OFF)
option(RAMPGC_NUMA "Place memory by NUMA node" ON)

if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
    message(FATAL_ERROR "rampgc is for arm64 and x86-64. In Gradle, set abiFilters to "
                        "arm64-v8a and x86_64.")
endif()

include(CheckSymbolExists)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
check_symbol_exists(__ANDROID__ "" RAMPGC_FOR_ANDROID)

set(needed_libraries "")
set(platform_link_options "")
if(RAMPGC_FOR_ANDROID)
    set(needed_libraries dl)
    set(platform_link_options "LINKER:-z,max-page-size=16384")
elseif(RAMPGC_URING)
    set(needed_libraries uring)
endif()

include(package/rampgc-usage.cmake)
set(headers "${top}/sched/include" "${top}/bridge/include" "${top}/gc/include")

function(rampgc_compile name)
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
    set_target_properties(${name} PROPERTIES C_STANDARD 11 C_EXTENSIONS ON UNITY_BUILD OFF
        C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
    target_include_directories(${name} PRIVATE ${headers})
    target_compile_definitions(${name} PRIVATE _GNU_SOURCE
        RAMP_URING=$<BOOL:${RAMPGC_URING}> RAMP_NUMA=$<BOOL:${RAMPGC_NUMA}>)
    # objcopy can't hide a name in the objects of link-time optimisation.
    target_compile_options(${name} PRIVATE "-iquote${top}" -pthread -fno-lto)
endfunction()

function(rampgc_objects_of result)
    list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
    set(${result} ${objects} PARENT_SCOPE)
endfunction()

# One object in which our inner names are local, so that none can clash with the project's.
function(rampgc_add_static name)
    rampgc_objects_of(objects ${ARGN})
    set(merged "${CMAKE_CURRENT_BINARY_DIR}/${name}-$<CONFIG>.o")
    add_custom_command(OUTPUT "${merged}" DEPENDS ${ARGN} ${objects}
        COMMAND "${CMAKE_LINKER}" -r ${objects} -o "${merged}"
        COMMAND "${CMAKE_OBJCOPY}" --wildcard -G "ramp_*" -G _.stapsdt.base "${merged}"
        COMMAND_EXPAND_LISTS VERBATIM)
    add_library(${name} STATIC EXCLUDE_FROM_ALL "${merged}")
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
    rampgc_set_usage(${name} "${headers}" "${needed_libraries}" "${platform_link_options}")
endfunction()

function(rampgc_add_shared name file exports)
    rampgc_objects_of(objects ${ARGN})
    add_library(${name} SHARED EXCLUDE_FROM_ALL ${objects})
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C OUTPUT_NAME ${file}
        LINK_DEPENDS "${exports}")
    # An APK takes only libraries whose names end in .so.
    if(NOT RAMPGC_FOR_ANDROID)
        set_target_properties(${name} PROPERTIES SOVERSION ${soversion})
    endif()
    target_link_libraries(${name} PRIVATE ${needed_libraries})
    target_link_options(${name} PRIVATE ${rampgc_link_options} ${platform_link_options}
        "LINKER:--version-script=${exports}")
    rampgc_set_usage(${name} "${headers}" "" "${platform_link_options}")
endfunction()

# tools/make/libraries.mk has the same patterns.
file(GLOB bridge_sources CONFIGURE_DEPENDS
    "${top}/sched/*.c" "${top}/bridge/*.c" "${top}/bridge/graph/*.c")
file(GLOB gc_sources CONFIGURE_DEPENDS "${top}/gc/*.c" "${top}/gc/*/*.c")
list(FILTER gc_sources EXCLUDE REGEX "/gc/(libgc|ruby)/[^/]+$")
file(GLOB libgc_sources CONFIGURE_DEPENDS "${top}/gc/libgc/*.c")
file(GLOB jni_sources CONFIGURE_DEPENDS "${top}/bridge/jni/*.c")

rampgc_compile(rampgc-bridge-objects ${bridge_sources})
rampgc_compile(rampgc-gc-objects ${gc_sources})
rampgc_compile(rampgc-libgc-objects ${libgc_sources})
set(collector rampgc-bridge-objects rampgc-gc-objects)
set(exports "${top}/tools/make/exports.map")

rampgc_add_static(rampgc ${collector})
rampgc_add_static(rampgc-bridge rampgc-bridge-objects)
rampgc_add_shared(rampgc-shared rampgc "${exports}" ${collector})
rampgc_add_shared(rampgc-bridge-shared rampgc-bridge "${exports}" rampgc-bridge-objects)
rampgc_add_shared(rampgc-libgc gc "${top}/gc/libgc/exports.map" ${collector} rampgc-libgc-objects)
target_compile_options(rampgc-libgc-objects PRIVATE -fno-semantic-interposition)
target_link_options(rampgc-libgc PRIVATE LINKER:-Bsymbolic-functions)

add_library(rampgc::rampgc ALIAS rampgc)
foreach(name bridge shared bridge-shared libgc)
    add_library(rampgc::${name} ALIAS rampgc-${name})
endforeach()

rampgc_find_jni_headers(jni_headers)
if(jni_headers OR RAMPGC_FOR_ANDROID)
    rampgc_compile(rampgc-jni-objects ${jni_sources})
    rampgc_add_static(rampgc-jni rampgc-jni-objects)
    target_include_directories(rampgc-jni-objects SYSTEM PRIVATE ${jni_headers})
    target_include_directories(rampgc-jni SYSTEM INTERFACE ${jni_headers})
    add_library(rampgc::jni ALIAS rampgc-jni)
endif()
