import { call } from '../api.js';

/** Whether environments, deploy targets and projects are on. @returns {Promise<boolean>} */
export const hasPlaces = async () => (await call('GET', '/api/features')).deploy_targets;
