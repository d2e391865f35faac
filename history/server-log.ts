/** What a server logs when another program has one of its ports. */
export const TAKEN_PORT = /Address already in use|EADDRINUSE/i;
