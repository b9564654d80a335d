/* What the buffers of acceleration structures and of intersection function
 * tables hold; see docs/stages.md. */
#ifndef AIR_C_AIRRAYS_H
#define AIR_C_AIRRAYS_H

#include <stdint.h>

/* An AirInstanceRecord follows for each instance. A primitive structure is one
 * instance with the identity as its transform. */
typedef struct AirStructureHeader {
  /* From vkGetAccelerationStructureDeviceAddressKHR, of a top-level one. */
  uint64_t address;
  uint64_t unused;
} AirStructureHeader;

typedef struct AirInstanceRecord {
  uint32_t userId, tableOffset;
  /* Where in this buffer the AirGeometryRecords of its structure start; a
   * multiple of 16. */
  uint32_t geometries;
  uint32_t unused;
} AirInstanceRecord;

typedef struct AirGeometryRecord {
  /* A device address, or 0. */
  uint64_t primitiveData;
  uint32_t primitiveDataStride, tableOffset;
} AirGeometryRecord;

/* A uint32_t follows for each place: 0 for none, or else the number of one of
 * the shader's intersection functions. */
typedef struct AirIntersectionTable {
  /* Device addresses, by slot. */
  uint64_t buffers[31];
  uint32_t size, unused;
} AirIntersectionTable;

#endif /* AIR_C_AIRRAYS_H */
