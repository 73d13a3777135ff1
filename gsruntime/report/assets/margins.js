// The page and its workers both use this file.

const Z = 1.959964;

// The longer side of Wilson's 95% interval for a chance.
function chanceMargin(count, plays) {
  const centre = (count + Z ** 2 / 2) / (plays + Z ** 2);
  const half = (Z * Math.sqrt((count * (plays - count)) / plays + Z ** 2 / 4)) / (plays + Z ** 2);
  return half + Math.abs(centre - count / plays);
}
