cmake_minimum_required(VERSION 3.19)
project(codec CXX)
set(CMAKE_CXX_STANDARD 17)

add_library(codec src/codec.cpp)
target_include_directories(codec PUBLIC src)
