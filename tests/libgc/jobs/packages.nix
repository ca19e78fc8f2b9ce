# A package set as a fixed point under a stack of overlays, and each package's closure.
let
  inherit (builtins) attrValues concatStringsSep foldl' genList genericClosure hashString length
    listToAttrs mapAttrs toJSON;
  scale = builtins.getEnv "JOB_SCALE";
  count = 1200 * (if scale == "" then 1 else builtins.fromJSON scale);
  name = n: "package-${toString n}";
  base = self: listToAttrs (genList (n: {
    name = name n;
    value = rec {
      key = name n;
      flags = [ ];
      inputs = if n == 0 then [ ] else map (d: self.${name (n / d)}) [ 2 3 5 7 ];
      digest = hashString "sha256" (concatStringsSep key (map (input: input.digest) inputs));
    };
  }) count);
  overlay = level: below: self:
    mapAttrs (_: package: package // { flags = package.flags ++ [ "-O${toString level}" ]; })
      (below self);
  layered = foldl' (below: level: overlay level below) base (genList (n: n) 60);
  packages = layered packages;
  closure = package: genericClosure { startSet = [ package ]; operator = each: each.inputs; };
in {
  edges = foldl' (sum: package: sum + length (closure package)) 0 (attrValues packages);
  digest = foldl' (digest: package: hashString "md5" (digest + toJSON
    (map (each: { inherit (each) digest flags; }) (closure package)))) "" (attrValues packages);
}
