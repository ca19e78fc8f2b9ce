# A user's project with the JNI example, and a program for each of rampgc's other targets.
cmake_minimum_required(VERSION 3.20)
project(user C)

add_subdirectory(../../../../tools/examples/jni jni)
if(NOT RAMPGC_SOURCES)
    find_package(rampgc REQUIRED)
endif()

function(add_program target)
    add_executable(with-${target} ${ARGN})
    target_link_libraries(with-${target} PRIVATE rampgc::${target})
endfunction()

add_program(rampgc ../embedder.c same_names.c)
add_program(shared ../embedder.c same_names.c)
add_program(bridge ../../../../tools/examples/boosted_thread.c same_names.c)
add_program(bridge-shared ../../../../tools/examples/boosted_thread.c same_names.c)
add_program(libgc libgc_user.c)
