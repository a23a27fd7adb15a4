# What the core library needs.

find_package(fmt 9 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SLEEF REQUIRED IMPORTED_TARGET sleef)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# LLVM's package accepts only an exact version, and Debian keeps each under its own prefix.
find_package(LLVM CONFIG REQUIRED HINTS /usr/lib/llvm-19)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "Kiln needs LLVM 19, but found ${LLVM_PACKAGE_VERSION}; set LLVM_DIR")
endif()
llvm_map_components_to_libnames(KILN_LLVM_LIBRARIES orcjit nativecodegen)

# Only the toolkit's headers are used: the driver and NVRTC are opened at run time.
if(KILN_CUDA)
  find_package(CUDAToolkit 12.4 QUIET)
endif()
if(KILN_CUDA AND CUDAToolkit_FOUND)
  set(KILN_HAS_CUDA ON)
  message(STATUS "Kiln: building for the host and for CUDA ${CUDAToolkit_VERSION}")
else()
  set(KILN_HAS_CUDA OFF)
  message(STATUS "Kiln: no CUDA toolkit (12.4 or later) is in use, so this build is host-only")
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld KILN_HAS_LLD)
if(KILN_HAS_LLD)
  add_link_options(-fuse-ld=lld)
endif()
