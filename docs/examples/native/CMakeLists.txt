cmake_minimum_required(VERSION 3.19)
project(url CXX)

add_library(url src/url.cpp)
target_include_directories(url PUBLIC src)
