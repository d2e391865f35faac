/** A zxid or session id, as logs and the four-letter commands spell it. */
export const hex = (id: bigint): string => `0x${id.toString(16)}`;
