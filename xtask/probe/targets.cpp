// Prints facts about processors, one a line: processor, key, value.
//   targets facts       what the tables are made from
//   targets predicates  the answers of the back end's own tests, to compare with
#include "machine.h"

#include "llvm/TargetParser/TargetParser.h"

using namespace llvm;

#define PREDICATES(X) \
  X(isSI) X(isCI) X(isVI) X(isGFX9) X(isGFX10) X(isGFX11) X(isGFX12) X(isGFX1250) \
  X(isGFX8Plus) X(isGFX9Plus) X(isGFX10Plus) X(isGFX11Plus) X(isGFX12Plus) \
  X(isGFX8_GFX9_GFX10) X(isGFX9_GFX10) X(isGFX9_GFX10_GFX11) X(isGFX10_GFX11) \
  X(isGFX10_3_GFX11) X(isGFX10Before1030) X(isGCN3Encoding) X(isGFX10_AEncoding) \
  X(isGFX10_BEncoding) X(hasGFX10_3Insts) X(isGFX90A) X(isGFX940) X(hasMIMG_R128) X(hasA16) \
  X(hasG16) X(hasPackedD16) X(hasGDS) X(hasArchitectedFlatScratch) X(hasMAIInsts) X(hasVOPD) \
  X(hasDPPSrc1SGPR) X(supportsWGP)

namespace llvm::AMDGPU {
#define DECLARE(name) bool name(const MCSubtargetInfo &);
PREDICATES(DECLARE)
unsigned hasKernargPreload(const MCSubtargetInfo &);
unsigned getMaxNumUserSGPRs(const MCSubtargetInfo &);
unsigned getLdsDwGranularity(const MCSubtargetInfo &);
namespace IsaInfo {
unsigned getMaxWavesPerEU(const MCSubtargetInfo *);
unsigned getMaxFlatWorkGroupSize(const MCSubtargetInfo *);
unsigned getAddressableLocalMemorySize(const MCSubtargetInfo *);
} // namespace IsaInfo
} // namespace llvm::AMDGPU

template <typename Value> void print(const std::string &processor, const char *key, Value value) {
  std::cout << processor << '\t' << key << '\t' << value << '\n';
}

bool acceptsWaveSize(const std::string &name, const char *feature) {
  StringMap<bool> features{{feature, true}};
  Triple triple("amdgcn-amd-amdhsa");
  return AMDGPU::fillAMDGPUFeatureMap(name, triple, features).first == AMDGPU::NO_ERROR;
}

void printFacts(const std::string &name, const MCSubtargetInfo &subtarget) {
  AMDGPU::IsaVersion isa = AMDGPU::getIsaVersion(name);
  print(name, "major", isa.Major);
  print(name, "minor", isa.Minor);
  print(name, "stepping", isa.Stepping);

  AMDGPU::GPUKind kind = AMDGPU::parseArchAMDGCN(name);
  SmallVector<StringRef> spellings;
  AMDGPU::fillValidArchListAMDGCN(spellings);
  for (StringRef spelling : spellings)
    if (spelling != name && AMDGPU::parseArchAMDGCN(spelling) == kind)
      print(name, "alias", spelling.str());

  print(name, "max-user-sgprs", AMDGPU::getMaxNumUserSGPRs(subtarget));
  print(name, "max-waves-per-simd", AMDGPU::IsaInfo::getMaxWavesPerEU(&subtarget));
  print(name, "max-workgroup-size", AMDGPU::IsaInfo::getMaxFlatWorkGroupSize(&subtarget));
  print(name, "max-lds-bytes", AMDGPU::IsaInfo::getAddressableLocalMemorySize(&subtarget));
  print(name, "lds-encoding-granule", 4 * AMDGPU::getLdsDwGranularity(subtarget));
  print(name, "lds-allocation-granule", 4 * AMDGPU::getLdsDwGranularity(subtarget));
  for (const auto &feature : subtarget.getEnabledProcessorFeatures())
    print(name, "feature", feature.Key);
  if (AMDGPU::hasPackedD16(subtarget))
    print(name, "feature", "packed-d16");
  if (AMDGPU::supportsWGP(subtarget))
    print(name, "feature", "wgp-mode");
  if (acceptsWaveSize(name, "wavefrontsize32"))
    print(name, "feature", "wave32");
  if (acceptsWaveSize(name, "wavefrontsize64"))
    print(name, "feature", "wave64");
}

void printPredicates(const std::string &name, const MCSubtargetInfo &subtarget) {
#define PRINT(predicate) print(name, #predicate, bool(AMDGPU::predicate(subtarget)));
  PREDICATES(PRINT)
  PRINT(hasKernargPreload)
  unsigned attributes = AMDGPU::getArchAttrAMDGCN(AMDGPU::parseArchAMDGCN(name));
  print(name, "FEATURE_WAVE32", bool(attributes & AMDGPU::FEATURE_WAVE32));
  print(name, "FEATURE_XNACK", bool(attributes & AMDGPU::FEATURE_XNACK));
  print(name, "FEATURE_SRAMECC", bool(attributes & AMDGPU::FEATURE_SRAMECC));
}

int main(int argc, char **argv) {
  bool facts = argc > 1 && std::string(argv[1]) == "facts";
  for (const std::string &name : allProcessors())
    (facts ? printFacts : printPredicates)(name, *Machine(name).subtarget);
}
