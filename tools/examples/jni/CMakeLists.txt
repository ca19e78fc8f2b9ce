# libnode.so, the native half of Node.java. The same file serves a desktop and the NDK.
cmake_minimum_required(VERSION 3.20)
project(node C)

if(RAMPGC_SOURCES)
    add_subdirectory("${RAMPGC_SOURCES}/tools/make/cmake" rampgc)
else()
    find_package(rampgc 0.1 REQUIRED COMPONENTS jni)
endif()

add_library(node SHARED node.c)
target_link_libraries(node PRIVATE rampgc::jni rampgc::rampgc)
