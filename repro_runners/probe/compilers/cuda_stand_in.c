/* A compile-only CUDA device: one card whose memory is the host's and whose launches do nothing.
 * It stands in for the driver, and for the runtime calls that torch and nvFuser make before they compile.
 * The properties are those of a large card of ARCHITECTURE, so a schedule may differ from a real one's. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "driver_types.h"

#define MEMORY (80ul << 30)
#define PROCESSORS 132
#define THREADS_PER_PROCESSOR 2048
#define THREADS_PER_BLOCK 1024
#define SHARED (ARCHITECTURE >= 90 ? 232448 : ARCHITECTURE == 80 ? 166912 : 65536)
#define ALIGNMENT 512

#define DOES_NOTHING(name) int name() { return 0; }
#define ANSWERS(name, type, value) int name(type *out) { *out = (type)(value); return 0; }
#define MAKES_HANDLE(name) ANSWERS(name, void *, calloc(1, 64))

/* The device */

ANSWERS(cudaGetDeviceCount, int, 1)
ANSWERS(cudaGetDevice, int, 0)
ANSWERS(cudaDriverGetVersion, int, 12090)
ANSWERS(cuDriverGetVersion, int, 12090)
ANSWERS(cuDeviceGet, int, 0)
ANSWERS(cuCtxGetCurrent, void *, 1)
DOES_NOTHING(cudaSetDevice)
DOES_NOTHING(cudaGetLastError)
DOES_NOTHING(cudaPeekAtLastError)
DOES_NOTHING(cudaDeviceSynchronize)

int cudaGetDeviceProperties_v2(struct cudaDeviceProp *device) {
  *device = (struct cudaDeviceProp){
      .name = "compile-only",
      .major = ARCHITECTURE / 10,
      .minor = ARCHITECTURE % 10,
      .warpSize = 32,
      .multiProcessorCount = PROCESSORS,
      .maxThreadsPerBlock = THREADS_PER_BLOCK,
      .maxThreadsPerMultiProcessor = THREADS_PER_PROCESSOR,
      .maxBlocksPerMultiProcessor = 32,
      .maxThreadsDim = {THREADS_PER_BLOCK, THREADS_PER_BLOCK, 64},
      .maxGridSize = {0x7fffffff, 0xffff, 0xffff},
      .regsPerBlock = 1 << 16,
      .regsPerMultiprocessor = 1 << 16,
      .totalGlobalMem = MEMORY,
      .l2CacheSize = 50 << 20,
      .sharedMemPerBlock = 48 << 10,
      .sharedMemPerBlockOptin = SHARED,
      .sharedMemPerMultiprocessor = SHARED + 1024,
      .reservedSharedMemPerBlock = 1024,
      .cooperativeLaunch = 1,
      .clockRate = 1980000,
      .memoryClockRate = 2619000,
      .memoryBusWidth = 5120,
  };
  return 0;
}

int cudaDeviceGetAttribute(int *value, int attribute) {
  switch (attribute) {
    case cudaDevAttrMaxThreadsPerMultiProcessor: *value = THREADS_PER_PROCESSOR; break;
    case cudaDevAttrMultiProcessorCount: *value = PROCESSORS; break;
    case cudaDevAttrComputeCapabilityMajor: *value = ARCHITECTURE / 10; break;
    case cudaDevAttrComputeCapabilityMinor: *value = ARCHITECTURE % 10; break;
    case cudaDevAttrWarpSize: *value = 32; break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = SHARED; break;
    case cudaDevAttrMemoryClockRate: *value = 2619000; break;
    case cudaDevAttrGlobalMemoryBusWidth: *value = 5120; break;
    default: *value = THREADS_PER_BLOCK;
  }
  return 0;
}
int cuDeviceGetAttribute(int *value, int attribute) { return cudaDeviceGetAttribute(value, attribute); }
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) { *flags = 0; *active = 1; return 0; }

/* Memory */

int cudaMalloc(void **block, size_t size) {
  if (posix_memalign(block, ALIGNMENT, size + 1)) return cudaErrorMemoryAllocation;
  memset(*block, 0, size);
  return 0;
}
int cudaHostAlloc(void **block, size_t size) { return cudaMalloc(block, size); }
int cudaFree(void *block) { free(block); return 0; }
int cudaMemcpy(void *to, const void *from, size_t size) { memmove(to, from, size); return 0; }
int cudaMemcpyAsync(void *to, const void *from, size_t size) { return cudaMemcpy(to, from, size); }
int cudaMemsetAsync(void *block, int value, size_t size) { memset(block, value, size); return 0; }
int cudaMemGetInfo(size_t *available, size_t *total) { *available = *total = MEMORY; return 0; }

/* Streams and events */

MAKES_HANDLE(cudaStreamCreateWithPriority)
MAKES_HANDLE(cudaEventCreate)
MAKES_HANDLE(cudaEventCreateWithFlags)
DOES_NOTHING(cudaStreamSynchronize)
DOES_NOTHING(cudaThreadExchangeStreamCaptureMode)
DOES_NOTHING(cudaEventRecord)
DOES_NOTHING(cudaEventQuery)
DOES_NOTHING(cudaEventSynchronize)
DOES_NOTHING(cudaEventDestroy)
int cudaStreamIsCapturing(void *stream, int *status) { *status = 0; return 0; }
int cudaDeviceGetStreamPriorityRange(int *least, int *greatest) { *least = 0; *greatest = -1; return 0; }

/* Kernels */

MAKES_HANDLE(cuModuleLoadData)
MAKES_HANDLE(cuModuleLoadDataEx)
MAKES_HANDLE(cuModuleGetFunction)
DOES_NOTHING(cuModuleUnload)
DOES_NOTHING(cuFuncSetAttribute)
DOES_NOTHING(cuTensorMapEncodeTiled)
DOES_NOTHING(cuLaunchKernel)
DOES_NOTHING(cuLaunchKernelEx)
DOES_NOTHING(cuLaunchCooperativeKernel)
DOES_NOTHING(cudaLaunchKernel)
DOES_NOTHING(cudaLaunchKernelExC)
DOES_NOTHING(__cudaPushCallConfiguration)
DOES_NOTHING(__cudaPopCallConfiguration)
ANSWERS(cuOccupancyMaxActiveBlocksPerMultiprocessor, int, 8)
ANSWERS(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int, 8)
ANSWERS(cuOccupancyMaxActiveClusters, int, 8)
ANSWERS(cuOccupancyMaxPotentialClusterSize, int, 8)
ANSWERS(cuOccupancyAvailableDynamicSMemPerBlock, size_t, SHARED)

int cuFuncGetAttribute(int *value, int attribute) {
  enum { REGISTERS = 4, MAX_DYNAMIC_SHARED = 8 };
  *value = attribute == REGISTERS ? 32 : attribute == MAX_DYNAMIC_SHARED ? SHARED : 0;
  return 0;
}

/* Later builds ask the runtime for each driver function. */

int cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long flags, int *status) {
  *function = dlsym(RTLD_DEFAULT, name);
  if (status) *status = *function == NULL;
  return 0;
}
int cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version, unsigned long long flags,
                                     int *status) {
  return cudaGetDriverEntryPoint(name, function, flags, status);
}
